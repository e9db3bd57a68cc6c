<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\Backend;
use DistLock\{Lock, LostException};

/** What the jobs of one Fiber, request or plain worker share: making a lock, working under it, and letting go. */
final class Workplace
{
    /** @var array<Lock> those of the job under way */
    public array $locks = [];

    /** @param \Closure(float): void $pass lets that many seconds of work go by */
    public function __construct(
        public readonly Backend $backend,
        public readonly Journal $journal,
        public readonly Settings $settings,
        private readonly \Closure $pass,
    ) {
    }

    /** With no key, one of the contended ones. */
    public function lock(?string $key = null, mixed ...$options): Lock
    {
        if ($this->settings->flaw === 'two-of-five') {
            // The majority of any three nodes is two.
            $options['servers'] = array_rand(array_flip($this->backend->urls), 3);
        }
        return $this->locks[] = $this->backend->lock($key ?? Dice::pick(Jobs::KEYS), ...$options);
    }

    /**
     * Asks for one of the keepers' keys, in any mode that it has.
     *
     * @return ?array{Lock, string} the lock and its mode; null if it was busy
     */
    public function tryKept(string $key, float $wait): ?array
    {
        $mode = match (true) {
            $key === Keeper::SEMAPHORE => 'permit',
            $this->backend->has('readers') && Dice::oneIn(4) => 'shared',
            default => 'exclusive',
        };
        $lock = $this->lock($key, permits: $mode === 'permit' ? Jobs::PERMITS : 1);
        return ($mode === 'shared' ? $lock->lockShared($wait) : $lock->lock($wait)) ? [$lock, $mode] : null;
    }

    public function patience(): float
    {
        return Dice::pick([0.0, 0.002, 0.02, 0.1, 0.3]);
    }

    public function pass(float $seconds): void
    {
        ($this->pass)($seconds);
    }

    /** A broken lock must be caught by an overlap, so it draws no tokens. */
    public function canFence(): bool
    {
        return $this->backend->has('fence') && $this->settings->flaw === null;
    }

    /** The build that --beside runs may lack them. */
    public function hasNewestCalls(): bool
    {
        return $this->settings->otherBuild === null;
    }

    /** Works under a lock that has just been taken. Returns the hold, which is still open. */
    public function hold(Lock $lock, string $mode = 'exclusive', ?float $seconds = null): int
    {
        $hold = $this->journal->begin($lock, $mode);
        $fences = $mode === 'exclusive' && $this->canFence() && Dice::oneIn(3);
        $fences && $this->journal->fenced($hold, $lock->fence());
        $this->work([$hold => $lock], $seconds);
        $fences && $this->journal->wrote($hold);
        return $hold;
    }

    /**
     * As hold(), for work that the lock itself runs.
     *
     * @return array{int, int} the hold and its end
     */
    public function holdAndEnd(Lock $lock): array
    {
        try {
            $hold = $this->hold($lock);
            return [$hold, $this->journal->end($hold)];
        } finally {
            $this->journal->endAll();
        }
    }

    /**
     * Mostly brief; now and then long enough to need renewal.
     *
     * @param array<int, Lock> $holds
     */
    public function work(array $holds, ?float $seconds = null): void
    {
        $seconds ??= match (true) {
            Dice::oneIn(3000) => Dice::between(1, 1.5) * Jobs::LEASE,
            Dice::oneIn(200) => Dice::between(0.01, 0.1),
            default => Dice::between(0, 0.001),
        };
        for (; $seconds > 0.1; $seconds -= 0.1) {
            $this->pass(0.1);
            array_map($this->journal->vouch(...), array_keys($holds), $holds);
        }
        $this->pass($seconds);
    }

    /** Ends the hold and unlocks. It returns true, as a job does that got to hold a lock. */
    public function finish(Lock $lock, int $hold): bool
    {
        if (!$this->release($lock, $hold) && $this->settings->flaw === 'no-owner-check') {
            $lock->forceUnlock();
        }
        return true;
    }

    /** False if the hold was lost. */
    public function release(Lock $lock, int $hold): bool
    {
        $end = $this->journal->end($hold);
        try {
            $wasHeld = $lock->unlock();
        } catch (LostException) {
            return false;
        }
        $wasHeld && $this->journal->valid($hold, $end);
        return $wasHeld;
    }

    /** The run counts any such output as a violation. */
    public function complain(string $what): void
    {
        echo "$what\n";
    }
}
