<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

/** A child of this process. */
final class Child
{
    /** @var array<int, self> those that have not ended, by process id */
    private static array $running = [];

    private ?int $status = null;

    private bool $isStopped = false;

    /**
     * @param resource $channel leads to the child
     * @param ?int $socket the inode of the child's end
     */
    public function __construct(
        public readonly int $pid,
        public readonly mixed $channel,
        public readonly ?int $socket = null,
    ) {
        self::$running[$pid] = $this;
    }

    /**
     * Runs $work in a fork that blocks every signal. Returns once the fork leads a new session and process group.
     *
     * A group alone would be stopped when it reads the terminal, and PHP cannot bring it to the foreground.
     *
     * @param \Closure(resource): void $work gets the other end of the channel
     */
    public static function inNewSession(\Closure $work): self
    {
        [$channel, $childEnd] = @stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0)
            ?: throw new \RuntimeException('cannot start a process: too many files are open');
        // Neither side may give up after default_socket_timeout.
        stream_set_timeout($channel, -1);
        stream_set_timeout($childEnd, -1);
        pcntl_sigprocmask(SIG_BLOCK, Signals::catchable(), $mask);
        try {
            $child = new self(self::fork(static function () use ($work, $channel, $childEnd): void {
                fclose($channel);
                posix_setsid();
                @fwrite($childEnd, "ready\n");
                $work($childEnd);
            }), $channel, fstat($childEnd)['ino']);
        } finally {
            pcntl_sigprocmask(SIG_UNBLOCK, array_diff(Signals::catchable(), $mask));
        }
        fclose($childEnd);
        return @fgets($channel) ? $child : throw new \RuntimeException('a new process was killed as it started');
    }

    /**
     * Runs $work in a fork, which then kills itself so that it runs none of its parent's clean-up.
     *
     * @return int the process id
     */
    private static function fork(\Closure $work): int
    {
        $pid = @pcntl_fork();
        if ($pid === 0) {
            try {
                $work();
            } finally {
                posix_kill(posix_getpid(), SIGKILL);
            }
        }
        return $pid > 0
            ? $pid
            : throw new \RuntimeException('cannot start a process: ' . pcntl_strerror(pcntl_get_last_error()));
    }

    /** Collects every child that has ended. As process 1 of a container, that includes all its orphans. */
    public static function reap(): void
    {
        while (($pid = pcntl_waitpid(-1, $state, WNOHANG | WUNTRACED)) > 0) {
            (self::$running[$pid] ?? null)?->record($state);
        }
    }

    /** Null while it runs; 128 plus the signal if one ended it. */
    public function status(): ?int
    {
        self::reap();
        return $this->status;
    }

    public function hasStoppedOrEnded(): bool
    {
        return $this->status() !== null || $this->isStopped;
    }

    /** Returns once it has ended. */
    public function kill(): void
    {
        // Its id may belong to another process once it is reaped.
        while ($this->status === null && posix_kill($this->pid, SIGKILL)) {
            if (pcntl_waitpid($this->pid, $state) === $this->pid) {
                $this->record($state);
            }
        }
    }

    private function record(int $state): void
    {
        if (pcntl_wifstopped($state)) {
            $this->isStopped = true;
            return;
        }
        $this->status = pcntl_wifsignaled($state) ? 128 + pcntl_wtermsig($state) : pcntl_wexitstatus($state);
        unset(self::$running[$this->pid]);
    }
}
