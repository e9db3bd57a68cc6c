<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\{Lock, MultiLock, Scope, TimeoutException};

/** The jobs that need no lease. See Jobs. */
final class PlainJobs
{
    /** @var array<string, Lock> by key; all the Fibers of a worker use these */
    private static array $services = [];

    private readonly Journal $journal;

    public function __construct(private readonly Workplace $place, private readonly Loop $loop)
    {
        $this->journal = $place->journal;
    }

    /** @return list<\Closure(): bool> */
    public function menu(): array
    {
        return [
            ...[$this->exclusive(...), $this->exclusive(...), $this->reentered(...), $this->sharedObject(...)],
            ...[$this->remembered(...), $this->scoped(...), $this->cancelled(...), $this->watched(...)],
            ...[$this->multiple(...), $this->inspected(...)],
            ...($this->place->backend->has('readers') ? [$this->shared(...), $this->promoted(...)] : []),
            ...($this->place->backend->has('permits') ? [$this->permit(...)] : []),
            ...($this->place->settings->hasKeepers() ? [$this->intruding(...)] : []),
        ];
    }

    private function exclusive(): bool
    {
        $options = Dice::pick([[], [], ['token' => 'chosen ' . bin2hex(random_bytes(8))], ['maxWaiters' => 1]]);
        $lock = $this->place->lock(null, ...$options);
        return $lock->lock($this->place->patience()) && $this->place->finish($lock, $this->place->hold($lock));
    }

    /** The inner unlock() must free nothing, whether it is the same object's or another's. */
    private function reentered(): bool
    {
        $options = $this->place->hasNewestCalls() && Dice::oneIn(2) ? ['reentrant' => true] : [];
        $lock = $this->place->lock(null, ...$options);
        if (!$lock->lock($this->place->patience())) {
            return false;
        }
        $hold = $this->place->hold($lock);
        $inner = $options ? $this->place->lock($lock->key(), ...$options) : $lock;
        $inner->tryLock();
        $inner->assertHeld();
        $inner->unlock();
        $this->place->work([$hold => $lock]);
        return $this->place->finish($lock, $hold);
    }

    /** One long-lived object for a key, as a service container keeps it. */
    private function sharedObject(): bool
    {
        $key = Dice::pick(Jobs::KEYS);
        $this->place->locks = [$lock = self::$services[$key] ??= $this->place->lock($key)];
        return $this->guarded(fn (float $wait) => $lock->synchronized($this->place->holdAndEnd(...), $wait));
    }

    private function remembered(): bool
    {
        $lock = $this->place->lock();
        $build = fn () => $this->place->holdAndEnd($lock);
        return $this->guarded(fn (float $wait) => $lock->remember(fn () => null, $build, $wait));
    }

    /** @param \Closure(float): array{int, int} $call returns only if the hold lasted to its end */
    private function guarded(\Closure $call): bool
    {
        try {
            $this->journal->valid(...$call($this->place->patience()));
            return true;
        } catch (TimeoutException) {
            return false;
        }
    }

    /** A scope releases the lock, while the other Fibers keep theirs. */
    private function scoped(): bool
    {
        [$scope, $lock] = [new Scope(), $this->place->lock()];
        $isHeld = $lock->lock($this->place->patience());
        $isHeld && $this->place->holdAndEnd($lock);
        if ($scope->close() !== (int) $isHeld || !Journal::isOver($lock)) {
            $this->place->complain('A scope did not release exactly its own hold');
        }
        return $isHeld;
    }

    /** The event loop ends the wait by throwing, perhaps just as the lock is granted. */
    private function cancelled(): bool
    {
        $lock = $this->place->lock();
        try {
            $isHeld = $this->loop->cancelling(fn () => $lock->lock($this->place->patience()), mt_rand(1, 4));
        } catch (Cancelled) {
            $lock->holdCount() === 0 || $this->place->complain('A cancelled wait left its lock held');
            return false;
        }
        return $isHeld && $this->place->finish($lock, $this->place->hold($lock));
    }

    /** Sometimes outlasts its lease on purpose. */
    private function watched(): bool
    {
        $calls = 0;
        $onLost = function (Lock $lock) use (&$calls): void {
            if (++$calls > 1 || $lock->holdCount() === 0 || !Journal::isOver($lock)) {
                $this->place->complain('onLost ran twice, or for a hold that was not lost');
            }
        };
        $brief = Dice::oneIn(10) ? ['ttl' => 0.02, 'renew' => false] : [];
        $lock = $this->place->lock(null, ...$brief, onLost: $onLost);
        if (!$lock->lock($this->place->patience())) {
            return false;
        }
        $hold = $this->place->hold($lock, seconds: (Journal::remaining($lock) ?? INF) < 0.02 ? 0.02 : null);
        // Counts steps and not time, since the whole process may be paused.
        for ($steps = 0; $calls === 0 && Journal::isOver($lock); $steps++) {
            if ($steps === 1000) {
                $this->place->complain('onLost did not run for a lost hold');
                break;
            }
            $this->place->pass(0.002);
        }
        return $this->place->finish($lock, $hold);
    }

    private function multiple(): bool
    {
        $locks = array_map($this->place->lock(...), Dice::some(Jobs::KEYS, 2));
        $all = new MultiLock(...$locks);
        if (!$all->lock($this->place->patience())) {
            return false;
        }
        $holds = array_map(fn (Lock $lock) => $this->journal->begin($lock, 'exclusive'), $locks);
        try {
            if ($this->place->hasNewestCalls() && $this->place->canFence() && Dice::oneIn(4)) {
                $tokens = $all->fences();
                foreach (array_combine($holds, $locks) as $hold => $lock) {
                    $this->journal->fenced($hold, $tokens[$lock->key()]);
                }
                $all->assertHeld();
            }
            $this->place->work(array_combine($holds, $locks));
            if (Dice::oneIn(4) && $all->extend()) {
                array_map($this->journal->vouch(...), $holds, $locks);
            }
        } finally {
            $ends = array_map($this->journal->end(...), $holds);
        }
        if ($all->unlock()) {
            array_map($this->journal->valid(...), $holds, $ends);
        }
        return true;
    }

    /** Asking about a key must disturb neither its holder nor a caller. */
    private function inspected(): bool
    {
        $lock = $this->place->lock();
        Dice::oneIn(2) ? $lock->isLocked() : $lock->holder();
        if (!$lock->tryLock()) {
            return false;
        }
        $hold = $this->place->hold($lock);
        $this->journal->confirm($hold, $lock->isHeld(...));
        return $this->place->finish($lock, $hold);
    }

    private function shared(): bool
    {
        $lock = $this->place->lock();
        $isHeld = Dice::oneIn(5) ? $lock->tryLockShared() : $lock->lockShared($this->place->patience());
        return $isHeld && $this->place->finish($lock, $this->place->hold($lock, 'shared'));
    }

    /** The holds on record follow each other closely, so a writer that slips in between overlaps one. */
    private function promoted(): bool
    {
        $lock = $this->place->lock();
        if (!$lock->lockShared($this->place->patience())) {
            return false;
        }
        $reading = $this->place->hold($lock, 'shared');
        if ($lock->promote($this->place->patience())) {
            $this->journal->vouch($reading, $lock);
            $this->journal->end($reading);
            $writing = $this->place->hold($lock);
            $this->journal->vouch($writing, $lock);
            $this->journal->end($writing);
            $reading = $this->journal->begin($lock, 'shared');
            if ($lock->demote()) {
                $this->place->work([$reading => $lock]);
            }
        }
        return $this->place->finish($lock, $reading);
    }

    /** The newcomer that a server which has forgotten must not let in. */
    private function intruding(): bool
    {
        $keys = [...Keeper::KEYS, ...($this->place->backend->has('permits') ? [Keeper::SEMAPHORE] : [])];
        [$lock, $mode] = $this->place->tryKept(Dice::pick($keys), Dice::pick([0.0, 0.02])) ?? [null, null];
        return $lock && $this->place->finish($lock, $this->place->hold($lock, $mode));
    }

    private function permit(): bool
    {
        $lock = $this->place->lock(Jobs::SEMAPHORE, permits: Jobs::PERMITS);
        return $lock->lock($this->place->patience())
            && $this->place->finish($lock, $this->place->hold($lock, 'permit'));
    }
}
