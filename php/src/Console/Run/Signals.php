<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

/** Signal handling that does not depend on what the parent process left blocked or ignored. */
final class Signals
{
    /** @param list<int> $ignored stay ignored, here and in the job */
    private function __construct(private readonly array $ignored)
    {
    }

    /** Call it before any handler is set. nohup ignores HUP, and a script ignores INT and QUIT for a background job. */
    public static function takeOver(): self
    {
        // While it is ignored, the kernel discards the exit status of every child.
        pcntl_signal(SIGCHLD, SIG_DFL);
        pcntl_sigprocmask(SIG_UNBLOCK, self::catchable());
        pcntl_async_signals(true);
        $ignored = [
            ...(self::isIgnored(SIGHUP) ? [SIGHUP] : []),
            ...(self::isIgnored(SIGINT) ? [SIGINT, SIGQUIT] : []),
        ];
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

    /** For a fork that is about to become the job. */
    public function restoreDefaults(): void
    {
        foreach (array_diff(self::catchable(), $this->ignored) as $signal) {
            // PHP itself ignores SIGPIPE, and that would be inherited.
            if ($signal === SIGPIPE || !is_int(pcntl_signal_get_handler($signal))) {
                pcntl_signal($signal, SIG_DFL);
            }
        }
        pcntl_sigprocmask(SIG_UNBLOCK, self::catchable());
    }

    /** PHP hides the inherited disposition behind a handler of its own, so a fork tries the signal on itself. */
    private static function isIgnored(int $signal): bool
    {
        $pid = Child::fork(static fn (): bool => posix_kill(posix_getpid(), $signal));
        return pcntl_waitpid($pid, $state) === $pid && pcntl_wtermsig($state) === SIGKILL;
    }
}
