<?php

declare(strict_types=1);

namespace DistLock\Console;

use DistLock\BackendException;
use DistLock\Lock;
use DistLock\LostException;

/** Holds a lock for as long as a job runs, and lets the job run only for as long as the lock is held. */
final class Supervisor
{
    private const FORWARDED = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH];

    /** Renewal notices a broken lock only after a third of the lease, and never where there is no lease. */
    private const CHECK_INTERVAL = 1.0;

    /** @var list<int> */
    private array $signals = [];

    /** @param float $grace seconds from TERM to KILL */
    public function __construct(private readonly Lock $lock, private readonly float $ttl, private readonly float $grace)
    {
    }

    /**
     * @param \Closure(): Job $prepare
     * @return int the job's exit status
     */
    public function run(?float $wait, \Closure $prepare): int
    {
        pcntl_async_signals(true);
        // Ends a wait by unwinding, so that this process leaves the queue.
        self::onSignals([SIGHUP, SIGINT, SIGQUIT, SIGTERM], fn (int $signal): bool => throw new Interrupted($signal));
        try {
            return $this->lock->synchronized(fn (): int => $this->supervise($prepare), $wait);
        } catch (Interrupted $interruption) {
            return 128 + $interruption->signal;
        }
    }

    private function supervise(\Closure $prepare): int
    {
        self::onSignals(self::FORWARDED, fn (int $signal): int => $this->signals[] = $signal);
        // The first ends a sleep. The second would stop renewal but not the job.
        self::onSignals([SIGCHLD, SIGTSTP], fn (): bool => true);
        $job = $prepare();
        $watchdog = null;
        try {
            $watchdog = new Watchdog($job, $this->lock->remaining());
            $job->begin();
            $wasCovered = $this->follow($job, $watchdog);
            if (!$wasCovered) {
                $job->end($this->grace);
            }
        } finally {
            if ($job->status() === null) {
                $job->end(0.0);
            }
            $hasFired = $watchdog?->dismiss();
        }
        return $wasCovered && !$hasFired ? $job->status() : throw new LostException(
            'lock "' . Text::oneLine($this->lock->key()) . '" was lost or could not be renewed; ended the command',
        );
    }

    /** True once the job is over; false as soon as it has to be ended. */
    private function follow(Job $job, Watchdog $watchdog): bool
    {
        // Renewal starts with two thirds left. If it keeps failing, the job gets its grace within the lease.
        $margin = min($this->grace, $this->ttl / 4);
        $checked = hrtime(true);
        while ($job->status() === null) {
            while ($this->signals !== []) {
                $job->signal(array_shift($this->signals));
            }
            $remaining = $this->lock->remaining();
            if ($remaining !== null && $remaining <= $margin) {
                return false;
            }
            $watchdog->allow($remaining);
            // A check blocks during an outage, so make none once renewal is overdue.
            if (hrtime(true) - $checked > self::CHECK_INTERVAL * 1e9 && ($remaining ?? INF) > $this->ttl / 2) {
                $this->check();
                $checked = hrtime(true);
            } else {
                usleep((int) (min(0.1, $this->ttl / 10) * 1e6));
            }
        }
        return true;
    }

    /** A lock that is gone shows in remaining() afterwards. */
    private function check(): void
    {
        try {
            $this->lock->isHeld();
        } catch (BackendException) {
            // The lease still covers the job, and the server may come back in time.
        }
    }

    /** @param list<int> $signals */
    private static function onSignals(array $signals, \Closure $handler): void
    {
        foreach ($signals as $signal) {
            pcntl_signal($signal, $handler);
        }
    }
}
