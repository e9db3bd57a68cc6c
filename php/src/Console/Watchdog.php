<?php

declare(strict_types=1);

namespace DistLock\Console;

/** A process that kills the job when this one cannot: because it was killed, or is stuck past the end of its lease. */
final class Watchdog
{
    private readonly int $pid;

    /** @var resource carries deadlines, one a line, in seconds of the monotonic clock */
    private mixed $line;

    public function __construct(Job $job, ?float $seconds)
    {
        [$this->line, $farEnd] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        $deadline = self::after($seconds);
        $this->pid = Fork::session(function () use ($job, $farEnd, $deadline): int {
            fclose($this->line);
            // A service manager signals every process of a unit; the job may take its time to obey.
            pcntl_sigprocmask(SIG_BLOCK, [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE]);
            self::outwait($farEnd, $deadline);
            @fwrite($farEnd, "fired\n");
            $job->signal(SIGKILL);
            return 0;
        });
        fclose($farEnd);
        stream_set_blocking($this->line, false);
    }

    /** Lets the job run for this long from now; null for no limit. */
    public function allow(?float $seconds): void
    {
        @fwrite($this->line, self::after($seconds) . "\n");
    }

    /** True if it had killed the job. */
    public function dismiss(): bool
    {
        posix_kill($this->pid, SIGKILL);
        pcntl_waitpid($this->pid, $state);
        return (bool) @fgets($this->line);
    }

    /**
     * Returns when the latest deadline has passed or the other end is closed.
     *
     * @param resource $line
     */
    private static function outwait(mixed $line, float $deadline): void
    {
        do {
            [$readable, $none] = [[$line], null];
            $micros = (int) (1e6 * max(0.0, min(60.0, $deadline - self::after(0.0))));
            $hasNews = @stream_select($readable, $none, $none, intdiv($micros, 1_000_000), $micros % 1_000_000);
            if ($hasNews) {
                $deadline = (float) fgets($line);
            }
        } while ($hasNews ? !feof($line) : self::after(0.0) < $deadline);
    }

    private static function after(?float $seconds): float
    {
        return hrtime(true) / 1e9 + ($seconds ?? 1e12);
    }
}
