<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\Console\Top\{KeyActivity, Overview, Screen};
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Input\InputOption;
use Symfony\Component\Console\Output\OutputInterface;
use Symfony\Component\Console\Terminal;

use function DistLock\activity;

final class TopCommand extends ActivityCommand
{
    protected function configure(): void
    {
        parent::configure();
        $this
            ->setName('top')
            ->setDescription('Show who holds and who waits for each lock on this machine')
            ->addOption('once', null, InputOption::VALUE_NONE, 'Print once, even on a terminal')
            ->addOption('json', null, InputOption::VALUE_NONE, 'Print one JSON array')
            ->setHelp(<<<'TEXT'
                It shows the processes of the user who runs it, or those of all users for root. Without --prefix it
                shows every key. Keys whose holders wait for each other come first, marked CYCLE, and then those with
                the most waiting. A cycle that passes through another machine cannot be seen.

                With --json, each object has key, backend, server, cycle, holders and waiters. Each holder and waiter
                has pid, seconds, request, file and line.
                TEXT);
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        // distlock.prefix does not filter: the lock that hangs may be another application's.
        $look = fn (): array => Overview::of(activity(), $input->getOption('prefix') ?? '');
        if ($input->getOption('json')) {
            $output->writeln(Text::json($look()), OutputInterface::OUTPUT_RAW);
        } elseif ($input->getOption('once') || !stream_isatty(STDOUT) || getenv('TERM') === 'dumb') {
            $output->writeln((new Screen())->lines($look()), OutputInterface::OUTPUT_RAW);
        } else {
            self::follow($look, $output);
        }
        return ExitCode::Success->value;
    }

    /**
     * Each frame leaves the terminal as it found it, so any signal may end this.
     *
     * @param \Closure(): list<KeyActivity> $look
     */
    private static function follow(\Closure $look, OutputInterface $output): void
    {
        [$clear, $clearLine, $clearBelow] = ["\e[2J", "\e[K", "\e[J"];
        [$home, $noWrap, $wrap] = ["\e[H", "\e[?7l", "\e[?7h"];
        $terminal = new Terminal();
        $screen = new Screen($terminal->getWidth(), $terminal->getHeight() - 1, $output->isDecorated());
        // A terminal that has hung up is no terminal any more.
        for ($start = $clear; stream_isatty(STDOUT); $start = '') {
            $lines = array_map(fn (string $line): string => "$clearLine$line\n", $screen->lines($look()));
            $frame = $start . $home . $noWrap . implode($lines) . $clearBelow . $wrap;
            $output->write($frame, false, OutputInterface::OUTPUT_RAW);
            sleep(1);
        }
    }
}
