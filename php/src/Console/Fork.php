<?php

declare(strict_types=1);

namespace DistLock\Console;

final class Fork
{
    /**
     * Runs $work in a child with default signal handling, at the head of a new session and process group.
     *
     * A group alone would be stopped when it reads the terminal, and PHP cannot bring it to the foreground.
     *
     * @param \Closure(): int $work returns the exit status
     * @return int the child's process id
     */
    public static function session(\Closure $work): int
    {
        $signals = array_diff(range(1, 31), [SIGKILL, SIGSTOP]);
        // Held back until the child has dropped our handlers, which would swallow them.
        pcntl_sigprocmask(SIG_BLOCK, $signals, $mask);
        $pid = @pcntl_fork();
        if ($pid === 0) {
            posix_setsid();
            foreach ($signals as $signal) {
                // PHP itself ignores SIGPIPE, and that would be inherited.
                if ($signal === SIGPIPE || !is_int(pcntl_signal_get_handler($signal))) {
                    pcntl_signal($signal, SIG_DFL);
                }
            }
        }
        pcntl_sigprocmask(SIG_UNBLOCK, array_diff($signals, $mask));
        return match ($pid) {
            -1 => throw new \RuntimeException('cannot start a process: ' . pcntl_strerror(pcntl_get_last_error())),
            0 => exit($work()),
            default => $pid,
        };
    }
}
