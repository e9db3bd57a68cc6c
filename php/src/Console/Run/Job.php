<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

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

    /** What last came through the channel. */
    private string $heard = '';

    private function __construct(private readonly Child $child, public readonly string $name)
    {
        $this->id = $child->pid;
        $this->descendants = new Descendants($this->id, $child->socket);
        stream_set_blocking($child->channel, false);
    }

    /**
     * Makes the process, which runs nothing until begin(). So there is no moment when nobody watches it.
     *
     * @param non-empty-list<string> $command
     * @param list<string> $variables as for execCommand()
     * @param bool $passesDescriptor whether the command inherits its end of the channel. As with flock(1), the job
     *     then lasts until every process has closed that.
     */
    public static function prepare(array $command, array $variables, bool $passesDescriptor): self
    {
        $start = static function (mixed $channel) use ($command, $variables, $passesDescriptor): void {
            if (@fgets($channel)) {
                @fwrite($channel, execCommand($command, $variables, $passesDescriptor ? $channel : null) . "\n");
            }
        };
        return new self(Child::inNewSession($start), $command[0]);
    }

    /** Ask when the job is over: the error number if the command could not be started, or else 0. */
    public function startError(): int
    {
        // The fork kills itself after it has written the number. A command may write to its descriptor too.
        return $this->status() === 128 + SIGKILL ? (int) $this->heard : 0;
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
            && !$this->isDescriptorKept()
            && !($this->wasInterrupted() && $this->hasProcesses());
    }

    /** False for good once the process group has been seen empty, since its id can then be used again. */
    public function hasGroup(): bool
    {
        return $this->hasGroup = $this->hasGroup
            && (posix_kill(-$this->id, 0) || posix_get_last_error() !== PCNTL_ESRCH);
    }

    /** Call it often, so that no signal goes to an id that has been used again. */
    public function track(): void
    {
        if (!$this->hasGroup() && $this->stopRequests === [] && !$this->wasInterrupted()) {
            $this->descendants->forgetSessions();
        }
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
        while ((!$this->isOver() || $this->hasProcesses()) && Deadline::now() < $limit) {
            usleep(5_000);
        }
        return $this->status() !== null && !$this->isDescriptorKept() && !$this->descendants->find();
    }

    /** Whether a process still has the descriptor that the command inherited. */
    private function isDescriptorKept(): bool
    {
        while (($bytes = (string) @fread($this->child->channel, 8192)) !== '') {
            $this->heard = $bytes;
        }
        return !stream_get_meta_data($this->child->channel)['eof'];
    }

    /** Without /proc, zombies count too. */
    private function hasProcesses(): bool
    {
        return (bool) ($this->descendants->find() ?? $this->hasGroup());
    }
}
