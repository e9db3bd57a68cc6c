<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

use function DistLock\adoptOrphans;
use function DistLock\execCommand;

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

    private bool $hasGroup = true;

    private function __construct(
        private readonly Child $child,
        public readonly string $name,
        private readonly bool $includesBackground,
    ) {
        $this->id = $child->pid;
        $this->descendants = new Descendants($this->id, $includesBackground && adoptOrphans() ? posix_getpid() : null);
        stream_set_blocking($child->channel, false);
    }

    /**
     * Makes the process, which runs nothing until begin(). So there is no moment when nobody watches it.
     *
     * @param non-empty-list<string> $command
     * @param list<string> $variables as for execCommand()
     * @param bool $includesBackground whether the job lasts until what the command leaves running has ended too
     */
    public static function prepare(array $command, array $variables, bool $includesBackground): self
    {
        $child = Child::inNewSession(static function (mixed $channel) use ($command, $variables): void {
            if (@fgets($channel)) {
                @fwrite($channel, execCommand($command, $variables) . "\n");
            }
        });
        return new self($child, $command[0], $includesBackground);
    }

    /** Ask once, when the job is over: the error number if the command could not be started, or else 0. */
    public function startError(): int
    {
        return (int) @fgets($this->child->channel);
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

    /** Whether the command has ended and left unfinished work. A shell reports a signal as a status above 128. */
    public function wasInterrupted(): bool
    {
        $status = $this->status();
        return $status !== null && ($this->stopRequests !== [] || ($status > 128 && $status <= 128 + 31));
    }

    public function isOver(): bool
    {
        return $this->status() !== null
            && !(($this->includesBackground || $this->wasInterrupted()) && $this->hasProcesses());
    }

    /** False for good once the process group has been seen empty, since its id can then be used again. */
    public function hasGroup(): bool
    {
        return $this->hasGroup = $this->hasGroup
            && (posix_kill(-$this->id, 0) || posix_get_last_error() !== PCNTL_ESRCH);
    }

    /** For the watchdog's copy, which must know the job's processes even after the supervisor has died. */
    public function track(): void
    {
        $this->hasGroup();
        $this->descendants->noteOrphans();
    }

    /** Sends a signal to the process group. */
    public function signal(int $signal): void
    {
        $isStopRequest = in_array($signal, self::STOP_REQUESTS, true);
        if ($isStopRequest) {
            $this->stopRequests[$signal] = true;
        }
        if ($this->hasGroup() && posix_kill(-$this->id, $signal) && $isStopRequest) {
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
        // A process that ends during a search may have started one that the search has missed.
        do {
            $exist = $this->descendants->exist() ?? $this->hasGroup();
        } while (!$exist && Child::reap());
        return $exist;
    }
}
