<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\{BackendException, LostException};
use DistLock\Testing\{Backend, BackendTable};

/** One PHP process under test. Signals make it fork, die of a fatal error, or stop, wherever it is. */
final class Worker
{
    public const FORK = SIGUSR1;
    public const FATAL_ERROR = SIGUSR2;
    public const STOP = SIGTERM;
    public const FATAL_MESSAGE = 'Allowed memory size';

    public function __construct(
        private readonly int $number,
        private readonly Settings $settings,
        private readonly Backend $backend,
        private readonly string $historyPath,
    ) {
    }

    public function run(): void
    {
        mt_srand(crc32("{$this->settings->seed} $this->number"));
        $journal = new Journal($this->historyPath, $this->number);
        $jobs = new Jobs($this->backend, $journal, dirname($this->historyPath), $this->settings->flaw);
        $isStopping = false;
        pcntl_async_signals(true);
        pcntl_signal(SIGCHLD, SIG_IGN);
        pcntl_signal(self::FORK, fn () => $this->fork($jobs));
        pcntl_signal(self::FATAL_ERROR, function () use ($journal): void {
            $journal->endAll();
            str_repeat('x', 1 << 30);
        });
        pcntl_signal(self::STOP, function () use (&$isStopping): void {
            $isStopping = true;
        });
        // No class can be loaded while the descriptors are used up.
        class_exists(BackendTable::class);
        echo "ready\n";
        while (!$isStopping) {
            try {
                if ($jobs->runAny()) {
                    $journal->progress();
                }
            } catch (BackendException | LostException) {
                usleep(20_000);
            }
            usleep(mt_rand(0, 1000));
        }
    }

    /** The child goes through PHP's whole shutdown, with its parent's lock objects. */
    private function fork(Jobs $jobs): void
    {
        if (pcntl_fork() !== 0) {
            return;
        }
        foreach ($jobs->locks as $lock) {
            if ($lock->holdCount() > 0 || $lock->unlock()) {
                echo "A forked child owned its parent's lock\n";
            }
        }
        exit(0);
    }
}
