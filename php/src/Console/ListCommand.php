<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\Holder;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;

final class ListCommand extends LockCommand
{
    private const HEADINGS = ['KEY', 'AGE', 'LEFT', 'WAITERS', 'HOLDER', 'REQUEST', 'PLACE'];

    /** One long key must not push every other row off the screen. */
    private const WIDEST_COLUMN = 48;

    protected function configure(): void
    {
        parent::configure();
        $this
            ->setName('list')
            ->setDescription('List the locks on a server, from every machine')
            ->addArgument('pattern', InputArgument::OPTIONAL, 'Glob for the keys, after the prefix', '*')
            ->addOption('json', null, InputOption::VALUE_NONE, 'Print one JSON array')
            ->setHelp(<<<'TEXT'
                It works on Redis, on etcd and with --table. The pattern may have *, ? and [a-z], so quote it. Pass
                --prefix '' to see the locks of every application, and -v to see the progress.

                LEFT is the time until the lease ends. AGE and PLACE are known on Redis and etcd, once a lock has been
                held for a second. With --json, each object has the fields of `status --json` that describe a holder.
                TEXT);
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        [$keys, $holders] = $this->matching($input, $output, $input->getArgument('pattern'));
        $record = fn (string $key, Holder $holder): array => ['key' => $key] + HolderDetails::of($holder);
        $lines = $input->getOption('json')
            ? [Text::json(array_map($record, $keys, $holders))]
            : self::table($keys, $holders);
        $output->writeln($lines, OutputInterface::OUTPUT_RAW);
        return ExitCode::Success->value;
    }

    /**
     * @param list<string> $keys
     * @param list<Holder> $holders
     * @return list<string>
     */
    public static function table(array $keys, array $holders): array
    {
        if ($holders === []) {
            return ['no locks'];
        }
        $rows = [self::HEADINGS, ...array_map(self::row(...), $keys, $holders)];
        $length = fn (string $cell): int => preg_match_all('/./u', $cell);
        $widths = array_map(
            fn (int $column): int => min(max(array_map($length, array_column($rows, $column))), self::WIDEST_COLUMN),
            array_keys(self::HEADINGS),
        );
        $pad = fn (string $cell, int $width): string => $cell . str_repeat(' ', max($width - $length($cell), 0));
        return array_map(fn (array $row): string => rtrim(implode('  ', array_map($pad, $row, $widths))), $rows);
    }

    /** @return list<string> */
    private static function row(string $key, Holder $holder): array
    {
        $time = fn (?float $seconds): string => $seconds === null ? '-' : Text::duration($seconds);
        return array_map(Text::printable(...), [
            $key,
            $time($holder->held),
            $time($holder->remaining),
            (string) ($holder->waiters ?? '-'),
            $holder->pid === null ? $holder->token ?? '(group)' : "$holder->host:$holder->pid",
            $holder->request ?? '-',
            Text::place($holder->file, $holder->line),
        ]);
    }
}
