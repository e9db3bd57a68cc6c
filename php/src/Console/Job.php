<?php

declare(strict_types=1);

namespace DistLock\Console;

/** A running command and its process group. */
final class Job
{
    private ?int $status = null;

    /** @param resource $gate */
    private function __construct(private readonly int $pid, private readonly mixed $gate)
    {
    }

    /**
     * Makes the process, which runs nothing until begin(). So there is no moment when nobody watches it.
     *
     * @param non-empty-list<string> $command
     * @param array<string, string> $environment
     */
    public static function prepare(array $command, array $environment): self
    {
        if (preg_match('~^[^=]*/.*=~s', $command[0])) {
            // env would take this path for a variable.
            $command = ['/bin/sh', '-c', 'exec "$0" "$@"', ...$command];
        }
        [$gate, $farEnd] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        return new self(Fork::session(static function () use ($command, $environment, $gate, $farEnd): int {
            fclose($gate);
            stream_set_timeout($farEnd, -1);
            if (fgets($farEnd) && fclose($farEnd)) {
                // env searches the PATH, and exits with 126 or 127 as a shell would.
                pcntl_exec('/usr/bin/env', ['--', ...$command], $environment);
            }
            return 126;
        }), $gate);
    }

    public function begin(): void
    {
        @fwrite($this->gate, "begin\n");
    }

    /** Null while it runs; 128 plus the signal if one ended it. */
    public function status(): ?int
    {
        if ($this->status === null && pcntl_waitpid($this->pid, $state, WNOHANG) === $this->pid) {
            $this->status = pcntl_wifsignaled($state) ? 128 + pcntl_wtermsig($state) : pcntl_wexitstatus($state);
        }
        return $this->status;
    }

    /** False if none of its processes is left. */
    public function signal(int $signal): bool
    {
        // Just after the fork it has no group yet.
        return posix_kill(-$this->pid, $signal) || ($this->status === null && posix_kill($this->pid, $signal));
    }

    /** Asks every process to end, and kills those that are left after $grace seconds. */
    public function end(float $grace): void
    {
        $deadline = hrtime(true) + $grace * 1e9;
        $this->signal(SIGTERM);
        $this->signal(SIGCONT);
        while (($this->status() === null || $this->signal(0)) && hrtime(true) < $deadline) {
            usleep(10_000);
        }
        $this->signal(SIGKILL);
    }
}
