<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\{BackendException, Lock, LostException, MultiLock, TimeoutException};
use DistLock\Harness\Backend;

/** The things that a worker does with locks. Each returns whether it got to hold one. */
final class Jobs
{
    public const KEYS = ['a', 'b', '{c}', 'd}{'];
    public const SEMAPHORE = 'pool';
    public const PERMITS = 3;

    /** No job asks for a longer one. */
    public const LEASE = 1.0;

    private const MIN_HOLD = 0.03;

    /** @var array<string, Lock> by key; all the Fibers of a worker use these */
    private static array $services = [];

    /** @var list<string> */
    private readonly array $menu;

    /** @var list<Lock> those of the job under way */
    public array $locks = [];

    /** @param \Closure(float): void $pass lets that many seconds of work go by */
    public function __construct(
        private readonly Backend $backend,
        private readonly Journal $journal,
        private readonly string $directory,
        private readonly ?string $flaw,
        private readonly \Closure $pass,
    ) {
        // The first release, which --beside may run, has neither onLost nor minHold.
        $isCurrent = method_exists(Lock::class, 'assertHeld');
        $this->menu = [
            ...['exclusive', 'exclusive', 'exclusive', 'multiple', 'sharedObject'],
            ...($isCurrent ? ['watched'] : []),
            ...($backend->has('readers') ? ['shared', 'promote'] : []),
            ...($backend->has('permits') ? ['permit'] : []),
            ...($backend->has('lease') ? ['fixedLease', 'handOver'] : []),
            ...($backend->has('lease') && $isCurrent ? ['oncePerPeriod'] : []),
        ];
    }

    public function runWhile(\Closure $goesOn): void
    {
        while ($goesOn()) {
            try {
                if ($this->runAny()) {
                    $this->journal->progress();
                }
            } catch (BackendException | LostException) {
                ($this->pass)(0.02);
            }
            ($this->pass)(Dice::between(0, 0.001));
        }
    }

    private function runAny(): bool
    {
        try {
            return $this->takeOver() || $this->{Dice::pick($this->menu)}();
        } finally {
            // After an exception, the locks are released with their objects.
            $this->journal->endAll();
            $this->locks = [];
        }
    }

    private function exclusive(): bool
    {
        $lock = $this->lock(Dice::pick(self::KEYS));
        return $lock->lock($this->patience()) && $this->finish($lock, $this->hold($lock, 'exclusive'));
    }

    /** One long-lived object for a key, as a service container keeps it. */
    private function sharedObject(): bool
    {
        $key = Dice::pick(self::KEYS);
        $work = function (Lock $lock): array {
            try {
                $hold = $this->hold($lock, 'exclusive');
                return [$hold, $this->journal->end($hold)];
            } finally {
                $this->journal->endAll();
            }
        };
        try {
            $this->locks = [self::$services[$key] ??= $this->lock($key)];
            $this->journal->valid(...self::$services[$key]->synchronized($work, $this->patience()));
            return true;
        } catch (TimeoutException) {
            return false;
        }
    }

    /** Often outlasts its lease, and so unlocks late. */
    private function fixedLease(): bool
    {
        $lock = $this->lock(Dice::pick(self::KEYS), ttl: Dice::oneIn(20) ? 0.01 : self::LEASE / 2, renew: false);
        if (!$lock->lock($this->patience())) {
            return false;
        }
        $hold = $this->hold($lock, 'exclusive', $lock->remaining() < 0.01 ? 0.02 : null);
        if (Dice::oneIn(4) && $lock->extend(self::LEASE)) {
            $this->journal->vouch($hold, $lock);
        }
        return $this->finish($lock, $hold);
    }

    /** Sometimes outlasts its lease on purpose. Any output counts as a violation. */
    private function watched(): bool
    {
        $calls = 0;
        $onLost = function (Lock $lock) use (&$calls): void {
            if (++$calls > 1 || $lock->holdCount() === 0 || $lock->remaining() !== 0.0) {
                echo "onLost ran twice, or for a hold that was not lost\n";
            }
        };
        $brief = Dice::oneIn(10) ? ['ttl' => 0.02, 'renew' => false] : [];
        $lock = $this->lock(Dice::pick(self::KEYS), ...$brief, onLost: $onLost);
        if (!$lock->lock($this->patience())) {
            return false;
        }
        $hold = $this->hold($lock, 'exclusive', ($lock->remaining() ?? INF) < 0.02 ? 0.02 : null);
        // Counts steps and not time, since the whole process may be paused.
        for ($steps = 0; $calls === 0 && $lock->remaining() === 0.0; $steps++) {
            if ($steps === 1000) {
                echo "onLost did not run for a lost hold\n";
                break;
            }
            ($this->pass)(0.002);
        }
        return $this->finish($lock, $hold);
    }

    /** The hold is on record until its floor, although it is unlocked sooner. */
    private function oncePerPeriod(): bool
    {
        $lock = $this->lock(Dice::pick(self::KEYS), minHold: self::MIN_HOLD);
        $floor = hrtime(true) + (int) (self::MIN_HOLD * 0.99e9);
        if (!Dice::oneIn(4) || !$lock->tryLock()) {
            return false;
        }
        $this->journal->end($this->hold($lock, 'exclusive'), $floor);
        $lock->unlock();
        return true;
    }

    private function shared(): bool
    {
        $lock = $this->lock(Dice::pick(self::KEYS));
        return $lock->lockShared($this->patience()) && $this->finish($lock, $this->hold($lock, 'shared'));
    }

    /** The holds on record follow each other closely, so a writer that slips in between overlaps one. */
    private function promote(): bool
    {
        $lock = $this->lock(Dice::pick(self::KEYS));
        if (!$lock->lockShared($this->patience())) {
            return false;
        }
        $reading = $this->hold($lock, 'shared');
        if ($lock->promote($this->patience())) {
            $this->journal->vouch($reading, $lock);
            $this->journal->end($reading);
            $writing = $this->hold($lock, 'exclusive');
            $this->journal->vouch($writing, $lock);
            $this->journal->end($writing);
            $reading = $this->journal->begin($lock, 'shared');
            $isDemoted = $lock->demote();
            $this->work([$reading => $lock]);
        }
        return $this->finish($lock, $reading);
    }

    private function permit(): bool
    {
        $lock = $this->lock(self::SEMAPHORE, permits: self::PERMITS);
        return $lock->lock($this->patience()) && $this->finish($lock, $this->hold($lock, 'permit'));
    }

    private function multiple(): bool
    {
        $keys = self::KEYS;
        shuffle($keys);
        $locks = array_map($this->lock(...), array_slice($keys, 0, 2));
        $all = new MultiLock(...$locks);
        if (!$all->lock($this->patience())) {
            return false;
        }
        $holds = array_map(fn (Lock $lock) => $this->journal->begin($lock, 'exclusive'), $locks);
        try {
            $this->work(array_combine($holds, $locks));
        } finally {
            $ends = array_map($this->journal->end(...), $holds);
        }
        if ($all->unlock()) {
            array_map($this->journal->valid(...), $holds, $ends);
        }
        return true;
    }

    private function handOver(): bool
    {
        $lock = $this->lock(Dice::pick(self::KEYS));
        if (!$lock->lock($this->patience())) {
            return false;
        }
        $this->journal->end($this->hold($lock, 'exclusive'));
        $offer = "$this->directory/offer-" . bin2hex(random_bytes(8));
        // With no descriptor to spare, nobody gets the offer and the lease frees the key.
        if (@file_put_contents($offer, "{$lock->key()} {$lock->detach(self::LEASE / 2)}")) {
            rename($offer, "$this->directory/offer");
        }
        return true;
    }

    /** Several workers can read one offer; only one may get the hold. */
    private function takeOver(): bool
    {
        $offer = @file_get_contents("$this->directory/offer");
        if (!$offer) {
            return false;
        }
        @unlink("$this->directory/offer");
        [$key, $token] = explode(' ', $offer);
        $lock = $this->lock($key);
        return $lock->resume($token) && $this->finish($lock, $this->hold($lock, 'exclusive'));
    }

    private function lock(string $key, mixed ...$options): Lock
    {
        if ($this->flaw === 'two-of-five') {
            // The majority of any three nodes is two.
            $options['servers'] = array_rand(array_flip($this->backend->urls), 3);
        }
        return $this->locks[] = $this->backend->lock($key, ...$options);
    }

    private function patience(): float
    {
        return Dice::pick([0.0, 0.002, 0.02, 0.1, 0.3]);
    }

    private function hold(Lock $lock, string $mode, ?float $seconds = null): int
    {
        $hold = $this->journal->begin($lock, $mode);
        $fences = $mode === 'exclusive' && $this->backend->has('fence') && $this->flaw === null && Dice::oneIn(3);
        $token = $fences ? $lock->fence() : null;
        $this->work([$hold => $lock], $seconds);
        if ($token !== null) {
            $this->journal->fencedWrite($hold, $token);
        }
        return $hold;
    }

    /**
     * Mostly brief; now and then long enough to need renewal.
     *
     * @param array<int, Lock> $holds
     */
    private function work(array $holds, ?float $seconds = null): void
    {
        $seconds ??= match (true) {
            Dice::oneIn(3000) => Dice::between(1, 1.5) * self::LEASE,
            Dice::oneIn(200) => Dice::between(0.01, 0.1),
            default => Dice::between(0, 0.001),
        };
        for (; $seconds > 0.1; $seconds -= 0.1) {
            ($this->pass)(0.1);
            array_map($this->journal->vouch(...), array_keys($holds), $holds);
        }
        ($this->pass)($seconds);
    }

    private function finish(Lock $lock, int $hold): bool
    {
        $end = $this->journal->end($hold);
        if ($lock->unlock()) {
            $this->journal->valid($hold, $end);
        } elseif ($this->flaw === 'no-owner-check') {
            $lock->forceUnlock();
        }
        return true;
    }
}
