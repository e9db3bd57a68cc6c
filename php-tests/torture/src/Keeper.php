<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\Clock;
use DistLock\{BackendException, Lock, LostException};

/**
 * A worker that keeps several locks for seconds at a time, and keeps asking for those that it lacks.
 *
 * The leases of the jobs end within a grace period anyway. Only a keeper's holds need to be reclaimed.
 */
final class Keeper
{
    public const KEYS = ['kept-1', 'kept-2', 'kept-3', 'kept-4', 'kept-5'];
    public const SEMAPHORE = 'kept-pool';
    public const LEASE = 10.0;

    /** @var array<int, array{lock: Lock, hold: int, due: float}> by slot */
    private array $kept = [];

    public function __construct(private readonly Workplace $place)
    {
    }

    public function runWhile(\Closure $goesOn): void
    {
        // Two keepers want four of the three permits.
        $slots = [...self::KEYS, ...($this->place->backend->has('permits') ? [self::SEMAPHORE, self::SEMAPHORE] : [])];
        while ($goesOn()) {
            $slot = array_rand($slots);
            try {
                isset($this->kept[$slot]) ? $this->tend($slot) : $this->take($slot, $slots[$slot]);
            } catch (BackendException | LostException) {
                // A loss is recorded below.
            }
            array_map($this->observe(...), array_keys($this->kept));
            $this->place->pass(0.03);
        }
        array_map($this->release(...), array_keys($this->kept));
    }

    private function take(int $slot, string $key): void
    {
        [$lock, $mode] = $this->place->tryKept($key, 0.0) ?? [null, null];
        $this->place->locks = [];
        if ($lock === null) {
            return;
        }
        $hold = $this->place->journal->begin($lock, $mode);
        $disowns = $this->place->backend->has('lease') && Dice::oneIn(4);
        $due = Clock::now() + Dice::between(0, $disowns ? 4 : 8);
        $this->kept[$slot] = ['lock' => $lock, 'hold' => $hold, 'due' => $due];
        if ($mode === 'exclusive' && $this->place->canFence() && Dice::oneIn(2)) {
            $this->place->journal->fenced($hold, $lock->fence());
        }
        // As the frameworks' stores hold. Nobody else gets the token, and the lease outlasts the work and an outage.
        if ($disowns && $lock->extend(1.5 * self::LEASE)) {
            $lock->disown();
        }
    }

    private function tend(int $slot): void
    {
        ['lock' => $lock, 'hold' => $hold, 'due' => $due] = $this->kept[$slot];
        if (Clock::now() > $due) {
            $this->release($slot);
        } elseif (!$this->place->backend->has('lease')) {
            // Nothing else shows how long such a hold has lasted.
            $this->place->journal->confirm($hold, $lock->isHeld(...));
        }
    }

    private function observe(int $slot): void
    {
        ['lock' => $lock, 'hold' => $hold] = $this->kept[$slot];
        Journal::isOver($lock) ? $this->release($slot) : $this->place->journal->vouch($hold, $lock);
    }

    private function release(int $slot): void
    {
        ['lock' => $lock, 'hold' => $hold] = $this->kept[$slot];
        unset($this->kept[$slot]);
        try {
            $this->place->release($lock, $hold) || $this->place->journal->lost($hold);
        } catch (BackendException) {
            // The lease or the session frees the key.
        }
    }
}
