<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Support\LockSource;
use Illuminate\Contracts\Cache\LockProvider;
use Illuminate\Contracts\Cache\Repository;
use Illuminate\Contracts\Cache\Store;

/** A cache store whose locks are distlock's. Cached values stay in the store that it wraps. */
class DistLockStore implements Store, LockProvider
{
    use ForwardsValues;

    /**
     * @param ?string $lockPrefix replaces the prefixes of the connection and of the wrapped store
     * @param ?Repository $repository that of the wrapped store
     */
    final public function __construct(
        protected Store $values,
        private readonly LockSource $source,
        private readonly ?string $lockPrefix = null,
        private readonly string $connectionPrefix = '',
        private readonly ?Repository $repository = null,
    ) {
    }

    public function lock(mixed $name, mixed $seconds = 0, mixed $owner = null): DistLockLock
    {
        $prefix = $this->lockPrefix ?? $this->connectionPrefix . $this->getPrefix();
        return new DistLockLock($this->source, $prefix . $name, (float) $seconds, $owner === null ? null : "$owner");
    }

    public function restoreLock(mixed $name, mixed $owner): DistLockLock
    {
        return $this->lock($name, 0, $owner);
    }

    /** Laravel adds atomically only where it finds this method. Elsewhere its repository reads, then writes. */
    public function add(mixed $key, mixed $value, mixed $seconds): mixed
    {
        if (method_exists($this->values, 'add')) {
            return $this->values->add($key, $value, $seconds);
        }
        return $this->repository?->add($key, $value, $seconds)
            ?? ($this->get($key) === null && $this->put($key, $value, $seconds));
    }

    /** @param list<mixed> $arguments */
    public function __call(string $method, array $arguments): mixed
    {
        // The wrapped store would flush locks of its own, and report success.
        return strcasecmp($method, 'flushLocks') === 0
            ? throw new \BadMethodCallException('This cache store does not support flushing locks.')
            : $this->values->$method(...$arguments);
    }
}
