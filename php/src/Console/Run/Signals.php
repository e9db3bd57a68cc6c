<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

use function DistLock\ignoredSignals;

/** The supervisor's signal handling. What the parent process left ignored, as nohup does, stays ignored. */
final class Signals
{
    /** @param list<int> $ignored */
    private function __construct(private readonly array $ignored)
    {
    }

    public static function takeOver(): self
    {
        // While it is ignored, the kernel discards the exit status of every child.
        pcntl_signal(SIGCHLD, SIG_DFL);
        pcntl_sigprocmask(SIG_UNBLOCK, self::catchable());
        pcntl_async_signals(true);
        $ignored = array_values(array_intersect(ignoredSignals(), self::catchable()));
        foreach ($ignored as $signal) {
            pcntl_signal($signal, SIG_IGN);
        }
        return new self($ignored);
    }

    /** @return list<int> */
    public static function catchable(): array
    {
        return array_values(array_diff(range(1, 31), [SIGKILL, SIGSTOP]));
    }

    /** @param list<int> $signals */
    public function handle(array $signals, \Closure $handler): void
    {
        foreach (array_diff($signals, $this->ignored) as $signal) {
            pcntl_signal($signal, $handler);
        }
    }
}
