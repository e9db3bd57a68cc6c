<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

use DistLock\Console\Text;

/** A running command and the processes that it starts. */
final class Job
{
    private const STOP_REQUESTS = [SIGINT, SIGQUIT, SIGTERM];

    /** Seconds. Only a process of another user, or one that is stuck in the kernel, takes longer to die. */
    private const LONGEST_DEATH = 3.0;

    /** The id of its first process, its process group and its session. */
    public readonly int $id;

    private readonly Descendants $descendants;

    /** @var array<int, true> the stop requests that its process group has had */
    private array $stopRequests = [];

    private function __construct(private readonly Child $child)
    {
        $this->id = $child->pid;
        $this->descendants = new Descendants($child->pid);
    }

    /**
     * Makes the process, which runs nothing until begin(). So there is no moment when nobody watches it.
     *
     * @param non-empty-list<string> $command
     * @param array<string, string> $environment
     */
    public static function prepare(array $command, array $environment, Signals $signals): self
    {
        if (preg_match('~^[^=]*/.*=~s', $command[0])) {
            // env would take this path for a variable.
            $command = ['/bin/sh', '-c', 'exec "$0" "$@"', ...$command];
        }
        return new self(Child::inNewSession(static function (mixed $gate) use ($command, $environment, $signals): void {
            $signals->restoreDefaults();
            if (@fgets($gate) && fclose($gate)) {
                // env searches the PATH, and exits with 126 or 127 as a shell would.
                @pcntl_exec('/usr/bin/env', ['--', ...$command], $environment);
                Text::complain('cannot run /usr/bin/env: ' . pcntl_strerror(pcntl_get_last_error()));
                exit(126);
            }
        }));
    }

    public function begin(): void
    {
        @fwrite($this->child->channel, "begin\n");
    }

    /** Of the command itself: null while it runs; 128 plus the signal if one ended it. */
    public function status(): ?int
    {
        return $this->child->status();
    }

    /**
     * A command that finishes by itself may leave processes behind on purpose. One that was interrupted leaves
     * unfinished work, so the job lasts until that has ended too. A shell reports a signal as a status above 128.
     */
    public function isOver(): bool
    {
        $status = $this->status();
        $wasInterrupted = $this->stopRequests !== [] || ($status > 128 && $status <= 128 + 31);
        return $status !== null && !($wasInterrupted && $this->hasProcesses());
    }

    /** Sends a signal to the process group. */
    public function signal(int $signal): void
    {
        posix_kill(-$this->id, $signal);
        if (in_array($signal, self::STOP_REQUESTS, true)) {
            $this->stopRequests[$signal] = true;
            // A stopped process cannot obey.
            posix_kill(-$this->id, SIGCONT);
        }
    }

    /** Sends TERM to every process that has not had it. Many programs skip their clean-up at a second one. */
    public function terminate(): void
    {
        $outsiders = array_keys(array_diff($this->descendants->find() ?? [], [$this->id]));
        if (!isset($this->stopRequests[SIGTERM])) {
            $this->signal(SIGTERM);
        }
        foreach ($outsiders as $pid) {
            posix_kill($pid, SIGTERM);
            posix_kill($pid, SIGCONT);
        }
    }

    /** Records that the watchdog has called terminate() on its own copy. */
    public function markTerminated(): void
    {
        $this->stopRequests[SIGTERM] = true;
    }

    /** Sends KILL to every process. */
    public function kill(): void
    {
        // This halts the work at once, and keeps each parent alive until its children have been found.
        $this->signal(SIGSTOP);
        $killed = [];
        do {
            $new = array_diff_key($this->descendants->find() ?? [], $killed);
            $this->signal(SIGKILL);
            $killed += $new;
        } while (array_filter(array_keys($new), static fn (int $pid): bool => posix_kill($pid, SIGKILL)) !== []);
    }

    /** Waits for kill() to take effect. False if a process is known to have survived. */
    public function awaitDeath(): bool
    {
        $limit = Deadline::now() + self::LONGEST_DEATH;
        while (($this->status() === null || $this->hasProcesses()) && Deadline::now() < $limit) {
            usleep(5_000);
        }
        return $this->status() !== null && !$this->descendants->find();
    }

    /** Without /proc, zombies count too. */
    private function hasProcesses(): bool
    {
        return (bool) ($this->descendants->find() ?? posix_kill(-$this->id, 0));
    }
}
