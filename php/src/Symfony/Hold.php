<?php

declare(strict_types=1);

namespace DistLock\Symfony;

use DistLock\Lock;
use Symfony\Component\Lock\Key;

/**
 * What one Key holds.
 *
 * @internal
 */
interface Hold
{
    /** Waits for the lock; if $wait is null, for as long as the ini settings allow. False if the time ran out. */
    public function acquire(Key $key, bool $shared, ?float $wait): bool;

    /** The lock, if the backend still has it for this Key. */
    public function confirm(): ?Lock;

    /** False if the hold is lost. */
    public function refresh(Key $key, float $ttl): bool;

    public function release(Key $key): void;
}
