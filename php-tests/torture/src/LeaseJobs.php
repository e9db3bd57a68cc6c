<?php

declare(strict_types=1);

namespace DistLock\Torture;

/** The jobs whose hold ends by its lease, or by force. See Jobs. */
final class LeaseJobs
{
    private const MIN_HOLD = 0.03;
    private const MAX_HOLD = 0.03;

    /** A lease that the work outlasts. */
    private const BRIEF = 0.01;

    private readonly Journal $journal;

    public function __construct(private readonly Workplace $place)
    {
        $this->journal = $place->journal;
    }

    /** @return list<\Closure(): bool> */
    public function menu(): array
    {
        return [
            ...[$this->fixedLease(...), $this->limited(...), $this->oncePerPeriod(...), $this->forced(...)],
            ...($this->place->canFence() ? [$this->lateWrite(...)] : []),
        ];
    }

    /** Sometimes outlasts its lease, and so unlocks late. */
    private function fixedLease(): bool
    {
        $isBrief = Dice::oneIn(10);
        $lock = $this->place->lock(ttl: $isBrief ? self::BRIEF : Jobs::LEASE / 2, renew: false);
        if (!$lock->lock($this->place->patience())) {
            return false;
        }
        $hold = $this->place->hold($lock, seconds: $isBrief ? 2 * self::BRIEF : null);
        if (Dice::oneIn(4) && $lock->extend(Jobs::LEASE)) {
            $this->journal->vouch($hold, $lock);
        }
        return $this->place->finish($lock, $hold);
    }

    private function limited(): bool
    {
        $lock = $this->place->lock(maxHold: self::MAX_HOLD);
        if (!$lock->lock($this->place->patience())) {
            return false;
        }
        Journal::remaining($lock) <= self::MAX_HOLD || $this->place->complain('A hold was certain past its maxHold');
        $hold = $this->place->hold($lock, seconds: Dice::oneIn(20) ? 1.5 * self::MAX_HOLD : null);
        return $this->place->finish($lock, $hold);
    }

    /** The hold is on record until its floor, although it is unlocked sooner. */
    private function oncePerPeriod(): bool
    {
        $lock = $this->place->lock(minHold: self::MIN_HOLD);
        $floor = hrtime(true) + (int) (self::MIN_HOLD * 0.99e9);
        if (!Dice::oneIn(4) || !$lock->tryLock()) {
            return false;
        }
        $this->journal->end($this->place->hold($lock), $floor);
        $lock->unlock();
        return true;
    }

    /** Breaks a holder's lock, but only in spells, since the holds near a break cannot be checked. */
    private function forced(): bool
    {
        $lock = $this->place->lock(Jobs::FORCED);
        if ($lock->tryLock()) {
            return $this->place->finish($lock, $this->place->hold($lock, seconds: Dice::between(0, 0.01)));
        }
        if (time() % 4 === 0) {
            $force = $this->journal->beginForce();
            $lock->forceUnlock();
            // A quorum answers before its slowest node has been asked.
            $this->place->backend->has('quorum') || $this->journal->end($force);
        }
        return false;
    }

    /**
     * Loses the lock between fence() and its write, which arrives after a successor's.
     *
     * No step is a race that a busy machine could lose: the lease is cut only once the token is drawn, and the job
     * brings a successor of its own. Other workers may still come between the two.
     */
    private function lateWrite(): bool
    {
        $late = $this->place->lock(renew: false);
        if (!Dice::oneIn(3) || !$late->lock($this->place->patience())) {
            return false;
        }
        // On record with the lease that it is about to get.
        $lateHold = $this->journal->beginUnvouched($late, 'exclusive');
        $this->journal->fenced($lateHold, $late->fence());
        if ($late->extend(self::BRIEF)) {
            $this->journal->vouch($lateHold, $late);
        }
        $this->place->pass(self::BRIEF);

        $successor = $this->place->lock($late->key());
        $isHeld = $successor->lock($this->place->patience());
        // Some servers keep a short lease for longer, unless its holder lets go.
        $this->place->finish($late, $lateHold);
        if ($isHeld || $successor->lock(Jobs::LEASE)) {
            $hold = $this->journal->begin($successor, 'exclusive');
            $this->journal->fenced($hold, $successor->fence());
            $this->journal->wrote($hold);
            $this->place->finish($successor, $hold);
        }
        $this->journal->wrote($lateHold);
        return true;
    }
}
