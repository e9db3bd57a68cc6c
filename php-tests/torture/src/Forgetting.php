<?php

declare(strict_types=1);

namespace DistLock\Torture;

/** One time that servers forgot their locks, and whom that excuses. Times are nanoseconds. */
final class Forgetting
{
    /** The default grace period, in seconds. */
    public const GRACE = 2.0;

    /** A holder may need this long to notice that it has missed the grace period. */
    private const TIME_TO_NOTICE = 1_000_000_000;

    /** When the servers could grant locks again. */
    public int $back = PHP_INT_MAX;

    /** When other faults of the servers and the network could begin again. */
    public int $over = PHP_INT_MAX;

    /** @var list<int> the workers that were paused or cut off meanwhile */
    public array $absent = [];

    /** @param int $calmSince since when there had been no other fault of the servers or the network */
    public function __construct(public readonly int $calmSince, public readonly int $began)
    {
    }

    /** The time after which a hold does not count, since nobody could reclaim it. */
    public function cutoff(int $worker, string $mode, int $begin, int $end): int
    {
        return match (true) {
            $end < $this->began => PHP_INT_MAX,
            // An old snapshot can bring back a token that had been given up, and so vouch for the time before it.
            $mode === 'attached' && $begin < $this->over => 0,
            $this->wasAbsent($worker) && $begin - self::TIME_TO_NOTICE < $this->over => $this->began,
            default => PHP_INT_MAX,
        };
    }

    /** Whether a keeper's hold had to survive. It had not if an earlier fault or a long outage can have ended it. */
    public function protects(int $worker, int $validUntil): bool
    {
        return !$this->wasAbsent($worker)
            && $validUntil > $this->calmSince
            && $this->back - $this->began < 1e9 * Keeper::LEASE / 2;
    }

    private function wasAbsent(int $worker): bool
    {
        return in_array($worker, $this->absent, true);
    }
}
