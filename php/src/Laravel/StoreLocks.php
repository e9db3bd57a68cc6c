<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Lock;
use DistLock\Locks;
use DistLock\MultiLock;

/**
 * The Locks of a cache store. A service keeps it while the store moves from one tenant to the next.
 *
 * @internal
 */
final class StoreLocks extends Locks
{
    public function __construct(private readonly DistLockStore|RedisDistLockStore $store)
    {
    }

    public function for(string $key, mixed ...$options): Lock
    {
        return $this->store->locks()->for($key, ...$options);
    }

    /** @param iterable<string|int> $keys */
    public function all(iterable $keys, mixed ...$options): MultiLock
    {
        return $this->store->locks()->all($keys, ...$options);
    }
}
