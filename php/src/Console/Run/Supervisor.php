<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

use DistLock\BackendException;
use DistLock\Console\ExitCode;
use DistLock\Console\Text;
use DistLock\Lock;
use DistLock\LostException;
use DistLock\TimeoutException;

/** Holds a lock for as long as a job runs, and lets the job run only for as long as the lock is held. */
final class Supervisor
{
    private const FORWARDED = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH];

    private const ENDING_A_WAIT = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

    /** The job, from its start until it has been dealt with. */
    private ?Job $job = null;

    /** @var list<int> signals that are yet to be forwarded */
    private array $pending = [];

    private bool $hasRun = false;

    public function __construct(private readonly Lock $lock, private readonly Terms $terms)
    {
    }

    /**
     * @param \Closure(): Job $prepare
     * @return int the job's exit status
     */
    public function run(\Closure $prepare): int
    {
        $signals = Signals::takeOver();
        $supervisor = posix_getpid();
        // After a fatal error, this runs before the extension releases the lock.
        register_shutdown_function(fn () => posix_getpid() === $supervisor ? $this->job?->kill() : null);
        try {
            $signals->handle([SIGCHLD], static fn () => Child::reap());
            // Ends a wait by unwinding, so that this process leaves the queue.
            $signals->handle(self::ENDING_A_WAIT, static fn (int $signal) => throw new Interrupted($signal));
            $askedAt = Deadline::now();
            $this->acquire();
            $signals->handle(self::FORWARDED, fn (int $signal) => $this->forward($signal));
            // The first ends a sleep. The second would stop renewal but not the job.
            $signals->handle([SIGCHLD, SIGTSTP], static fn (): bool => true);
            $status = $this->supervise($prepare, $askedAt);
        } catch (Interrupted $interruption) {
            return 128 + $interruption->signal;
        } finally {
            $signals->handle(self::ENDING_A_WAIT, static fn (): bool => true);
            $wasHeld = $this->release();
        }
        return $wasHeld ? $status : throw new LostException("{$this->name()} was lost before the command ended");
    }

    private function acquire(): void
    {
        if (!$this->terms->isShared) {
            // Only synchronized() names the holder when a wait runs out. The inner entry keeps the hold after it.
            $this->lock->synchronized(fn (): bool => $this->lock->lock(), $this->terms->wait);
        } elseif (!$this->lock->lockShared($this->terms->wait)) {
            throw new TimeoutException("{$this->name()} is busy: a writer holds it or waits for it");
        }
    }

    /** False if the hold had been lost. */
    private function release(): bool
    {
        try {
            // A command that never ran has not used its period up.
            return $this->terms->hasMinHold && !$this->hasRun && $this->lock->isHeld()
                ? $this->lock->forceUnlock()
                : $this->lock->unlock();
        } catch (LostException) {
            return false;
        } catch (BackendException $failure) {
            // The job was covered, so its status stands.
            Text::complain("could not release {$this->name()}, which will expire: {$failure->getMessage()}");
            return true;
        }
    }

    /** @param \Closure(): Job $prepare */
    private function supervise(\Closure $prepare, float $askedAt): int
    {
        $coverage = new Coverage($this->lock, $this->terms, $askedAt);
        $job = $prepare();
        [$shell, $watchdog] = [null, null];
        try {
            $shell = ShellWatchdog::start($job);
            $watchdog = new Watchdog($job, $coverage->deadline());
            if (Deadline::now() >= $coverage->deadline()->termAt) {
                throw new LostException("{$coverage->explainEnd()}; the command did not run");
            }
            foreach (array_intersect($this->pending, self::ENDING_A_WAIT) as $signal) {
                throw new Interrupted($signal);
            }
            [$this->job, $this->hasRun] = [$job, true];
            $this->forward();
            $job->begin();
            $loss = $this->follow($job, $coverage, $watchdog, $shell);
        } finally {
            $hasEnded = $job->isOver();
            if (!$hasEnded) {
                $job->kill();
                $hasEnded = $job->awaitDeath();
            }
            $this->job = null;
            $shell?->dismiss();
            $hasFired = $watchdog?->dismiss();
        }
        $outcome = $hasEnded ? 'ended the command' : "could not kill all of process group $job->id, which still runs";
        if ($loss !== null || $hasFired) {
            throw new LostException(($loss ?? $coverage->explainEnd()) . "; $outcome");
        }
        if (!$hasEnded) {
            Text::complain($outcome);
        }
        $error = $job->startError();
        if ($error === 0) {
            return $job->status();
        }
        $this->hasRun = false;
        Text::complain('cannot run "' . Text::printable($job->name) . '": ' . pcntl_strerror($error));
        return ($error === PCNTL_ENOENT ? ExitCode::NotFound : ExitCode::NotExecutable)->value;
    }

    /** Returns when the job is over or must be killed: with the reason if the lock no longer covers it, or null. */
    private function follow(Job $job, Coverage $coverage, Watchdog $watchdog, ?ShellWatchdog $shell): ?string
    {
        [$loss, $graceEnds, $owesHint] = [null, null, @stream_isatty(STDERR)];
        while (!$this->isOver($job, $watchdog)) {
            $job->track();
            if (!$job->hasGroup()) {
                $shell?->dismiss();
            }
            if ($owesHint && $job->status() !== null && !$job->wasInterrupted() && !$job->isOver()) {
                Text::complain("holding {$this->name()} until what the command left running has ended; see --close");
                $owesHint = false;
            }
            $deadline = $coverage->deadline();
            if ($watchdog->hasFired() || Deadline::now() >= $deadline->termAt) {
                $loss ??= $coverage->explainEnd();
            }
            $mustTerminate = $graceEnds === null && ($loss !== null || $job->wasInterrupted());
            if ($mustTerminate) {
                // The command may have finished since the loop's test, and is then left alone.
                if ($this->isOver($job, $watchdog)) {
                    break;
                }
                $graceEnds = Deadline::now() + $this->terms->grace;
            }
            $killAt = min($graceEnds ?? INF, $deadline->killAt);
            // The watchdog hears first, or it would send a second TERM while a slow terminate() is under way.
            $watchdog->update($loss === null ? $deadline : new Deadline(INF, $killAt));
            if ($mustTerminate && !$watchdog->hasFired()) {
                $job->terminate();
            }
            if (Deadline::now() >= $killAt) {
                break;
            }
            if ($loss !== null || !$coverage->checkIfDue()) {
                $left = ($loss === null ? min($deadline->termAt, $killAt) : $killAt) - Deadline::now();
                usleep((int) (1e6 * max(0.001, min($coverage->interval(), $left))));
            }
        }
        return $loss;
    }

    private function isOver(Job $job, Watchdog $watchdog): bool
    {
        // The watchdog reports before it signals, so a command that it has ended is never taken for finished.
        $job->status();
        if ($watchdog->hasFired()) {
            $job->markTerminated();
        }
        return $job->isOver();
    }

    private function forward(int ...$signals): void
    {
        array_push($this->pending, ...$signals);
        while ($this->job !== null && $this->pending !== []) {
            $this->job->signal(array_shift($this->pending));
        }
    }

    private function name(): string
    {
        return Text::lockName($this->lock);
    }
}
