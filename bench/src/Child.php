<?php

declare(strict_types=1);

namespace DistLock\Bench;

use DistLock\Harness\Cleanup;

/** A closure in a forked process, which ends with this one or when its lifetime is over. */
final class Child
{
    private readonly int $pid;

    private readonly string $resultFile;

    private bool $ended = false;

    /** @param int $lifetime in seconds */
    public function __construct(\Closure $work, private readonly int $lifetime = 180)
    {
        $this->resultFile = tempnam(sys_get_temp_dir(), 'distlock-child');
        $this->pid = pcntl_fork();
        if ($this->pid < 0) {
            throw new \RuntimeException('fork failed');
        }
        if ($this->pid === 0) {
            $this->run($work);
        }
        Cleanup::add($this->kill(...));
    }

    /** Waits for the closure, and returns its value or throws its message. */
    public function join(): mixed
    {
        $this->reap(0);
        [$value, $error] = unserialize(file_get_contents($this->resultFile)) ?: [null, "process $this->pid died"];
        return $error === null ? $value : throw new \RuntimeException($error);
    }

    public function hasEnded(): bool
    {
        $this->reap(WNOHANG);
        return $this->ended;
    }

    public function signal(int $signal): void
    {
        $this->ended || posix_kill($this->pid, $signal);
    }

    public function kill(): void
    {
        $this->signal(SIGKILL);
        $this->reap(0);
        @unlink($this->resultFile);
    }

    private function run(\Closure $work): never
    {
        pcntl_alarm($this->lifetime);
        mt_srand();
        try {
            $result = [$work(), null];
        } catch (\Throwable $error) {
            $result = [null, $error::class . ': ' . $error->getMessage()];
        }
        file_put_contents($this->resultFile, serialize($result));
        exit(0);
    }

    private function reap(int $flags): void
    {
        $this->ended = $this->ended || pcntl_waitpid($this->pid, $status, $flags) === $this->pid;
    }
}
