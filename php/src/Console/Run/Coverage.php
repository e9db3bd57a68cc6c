<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

use DistLock\BackendException;
use DistLock\Console\Text;
use DistLock\Lock;

/** Knows how long a held lock is certain to cover the job. */
final class Coverage
{
    /** A database ends a session, and frees its locks, after 30 s of silence. The rest is for drift and for KILL. */
    private const SESSION_SILENCE = 28.0;

    /** Renewal notices a broken lock only after a third of the lease, and never where there is no lease. */
    private const CHECK_INTERVAL = 1.0;

    /** Of a longer wait for the lock, the rest is taken to be a wait for its holder and not for a reply. */
    private const SLOWEST_GRANT = 2.0;

    private readonly float $maxHoldEnds;

    /** By how much the extension's own maxHold, which counts from the request, may end sooner. */
    private readonly float $grantDelay;

    /** The longest that the hold has been certain for. Unlike the settings, it is what the backend really gives. */
    private float $lease = 0.0;

    private float $certainUntil = -INF;

    /** When the latest successful check was sent. */
    private float $confirmedAt = -INF;

    private float $nextCheck = -INF;

    private bool $isBroken = false;

    /** Call it as soon as the lock is held, with the time at which it was asked for. */
    public function __construct(private readonly Lock $lock, private readonly Terms $terms, float $askedAt)
    {
        $this->grantDelay = min(Deadline::now() - $askedAt, self::SLOWEST_GRANT);
        $this->maxHoldEnds = Deadline::now() + ($terms->maxHold ?? INF);
        if ($terms->isSessionLock) {
            // The time of the grant is unknown, so the silence counts from here. An outage throws.
            $this->confirm();
        } else {
            $this->nextCheck = Deadline::now() + self::CHECK_INTERVAL;
        }
    }

    public function deadline(): Deadline
    {
        // The clock comes first, so that a pause between these lines can only shorten the result.
        $now = Deadline::now();
        $remaining = $this->lock->remaining();
        if ($remaining === 0.0) {
            $this->isBroken = $this->isBroken || $now < $this->certainUntil;
            return new Deadline(-INF, min($this->certainUntil, $this->maxHoldEnds));
        }
        $remaining ??= $this->terms->isSessionLock ? $this->confirmedAt + self::SESSION_SILENCE - $now : INF;
        $this->lease = max($this->lease, $remaining);
        $this->certainUntil = $now + $remaining;
        // Renewal starts with two thirds left. If it keeps failing, the job gets its grace within the lease.
        $termAt = min(
            $this->certainUntil - min($this->terms->grace, $this->lease / 4),
            $this->maxHoldEnds - min($this->terms->grace, ($this->terms->maxHold ?? INF) / 2),
        );
        return new Deadline($termAt, min($this->certainUntil, $this->maxHoldEnds));
    }

    /** How many seconds may pass between two calls of deadline(). */
    public function interval(): float
    {
        return min(0.1, $this->lease / 10);
    }

    /** Asks the backend, if that is due, and says whether it did. A lock that is gone then shows in deadline(). */
    public function checkIfDue(): bool
    {
        if (Deadline::now() < $this->nextCheck) {
            return false;
        }
        try {
            $this->confirm();
        } catch (BackendException) {
            // The deadline still covers the job, and the server may come back in time.
        }
        return true;
    }

    /** Why the latest deadline ends the job. */
    public function explainEnd(): string
    {
        $lock = Text::lockName($this->lock);
        // The extension also allows for drift.
        $isMaxHold = is_finite($this->maxHoldEnds) && !$this->isBroken
            && $this->certainUntil >= $this->maxHoldEnds - $this->grantDelay - 0.5 - $this->lease / 50;
        return $isMaxHold ? "$lock reached its --max-hold" : "$lock was lost or could not be renewed";
    }

    private function confirm(): void
    {
        $sent = Deadline::now();
        try {
            if ($this->lock->isHeld()) {
                $this->confirmedAt = $sent;
            }
        } finally {
            $this->nextCheck = Deadline::now() + self::CHECK_INTERVAL;
        }
    }
}
