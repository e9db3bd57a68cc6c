<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\Lock;
use DistLock\LockException;
use DistLock\UnsupportedException;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;

final class StatusCommand extends LockCommand
{
    protected function configure(): void
    {
        parent::configure();
        $this
            ->setName('status')
            ->setDescription('Show who holds a lock, and whether it has a result')
            ->addArgument('key', InputArgument::REQUIRED, 'Name of the lock')
            ->addOption('json', null, InputOption::VALUE_NONE, 'Print one JSON object')
            ->setHelp(<<<'TEXT'
                Give the key without its prefix. The first line is `locked` or `free`, and the exit status is 0 for
                both. `remaining` and `held` are in seconds. `result` appears if once() has left something on the key,
                and is fresh, stale, running, interrupted or unreadable.

                With --json, the object has key, locked, host, pid, remaining, held, waiters, file, line, request,
                token and result. An unknown value is null.
                TEXT);
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $key = $input->getArgument('key');
        $lock = $this->namedLock($input);
        $holder = $lock->holder();
        $details = HolderDetails::of($holder) + ['result' => self::resultOf($lock)];
        if ($input->getOption('json')) {
            $lines = [Text::json(['key' => $key, 'locked' => $holder !== null] + $details)];
        } else {
            $lines = [$holder === null ? 'free' : 'locked'];
            foreach (array_filter($details, is_scalar(...)) as $name => $value) {
                $lines[] = Text::printable(match ($name) {
                    'file' => 'place: ' . Text::place($value, $holder->line),
                    'line' => '',
                    default => "$name: $value",
                });
            }
        }
        $output->writeln(array_filter($lines), OutputInterface::OUTPUT_RAW);
        return ExitCode::Success->value;
    }

    /** Someone who may not read the result can still see the holder. */
    private static function resultOf(Lock $lock): ?string
    {
        try {
            return $lock->onceState();
        } catch (UnsupportedException) {
            return null;
        } catch (LockException) {
            return 'unreadable';
        }
    }
}
