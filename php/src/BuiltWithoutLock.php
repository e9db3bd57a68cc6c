<?php

declare(strict_types=1);

namespace DistLock;

/** A framework's event: a cache is building a missing value although it could not get the lock. */
final class BuiltWithoutLock
{
    /**
     * @param string $key of the cached value
     * @param LockException $cause a BackendException for an outage, or a TimeoutException for a slow build elsewhere
     */
    public function __construct(public readonly string $key, public readonly LockException $cause)
    {
    }
}
