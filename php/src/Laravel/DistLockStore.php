<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Locks;
use DistLock\Support\LockSource;
use Illuminate\Contracts\Cache\LockProvider;
use Illuminate\Contracts\Cache\Repository;
use Illuminate\Contracts\Cache\Store;

/** A cache store whose locks are distlock's. Cached values stay in the store that it wraps. */
class DistLockStore implements Store, LockProvider, FlushesLocks
{
    use ForwardsValues;

    /**
     * @param ?string $lockPrefix replaces the prefixes of the connection and of the wrapped store
     * @param ?Repository $repository that of the wrapped store
     * @param ?float $longestSeconds how long a lock lasts that is given no seconds and no callback
     */
    final public function __construct(
        protected Store $values,
        private readonly LockSource $source,
        private readonly ?string $lockPrefix = null,
        private readonly string $connectionPrefix = '',
        private readonly ?Repository $repository = null,
        private readonly ?float $longestSeconds = null,
        private readonly ?string $connectionName = null,
    ) {
    }

    public function lock(mixed $name, mixed $seconds = 0, mixed $owner = null): DistLockLock
    {
        return new DistLockLock(
            $this->source,
            $this->prefixOfLocks() . $name,
            (float) $seconds,
            $owner === null ? null : "$owner",
            $this->connectionName,
            $this->longestSeconds,
        );
    }

    public function restoreLock(mixed $name, mixed $owner): DistLockLock
    {
        return $this->lock($name, 0, $owner);
    }

    /** The same locks as lock() gives, as the extension's own objects. */
    public function locks(): Locks
    {
        return $this->source->locks($this->prefixOfLocks());
    }

    /** Breaks every lock with this store's prefix. The wrapped store would flush its own, and report success. */
    public function flushLocks(): bool
    {
        return $this->source->flush($this->prefixOfLocks())
            ?: throw new \BadMethodCallException('This cache store does not support flushing locks.');
    }

    public function hasSeparateLockStore(): bool
    {
        return true;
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
        return $this->values->$method(...$arguments);
    }

    private function prefixOfLocks(): string
    {
        return $this->lockPrefix ?? $this->connectionPrefix . $this->getPrefix();
    }
}
