<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Locks;
use DistLock\Support\LockSource;
use Illuminate\Contracts\Cache\Lock;
use Illuminate\Contracts\Cache\LockProvider;
use Illuminate\Contracts\Cache\Repository;
use Illuminate\Contracts\Cache\Store;

/** A cache store whose locks are distlock's. Cached values stay in the store that it wraps. */
class DistLockStore implements Store, LockProvider, FlushesLocks
{
    use ForwardsValues;

    /**
     * @internal
     * @param ?LockSource $source null in a subclass that overrides source()
     * @param ?string $lockPrefix replaces the prefix of the wrapped store
     * @param ?Repository $repository that of the wrapped store
     */
    public function __construct(
        protected Store $values,
        private readonly ?LockSource $source,
        private readonly ?string $lockPrefix = null,
        private readonly ?Repository $repository = null,
    ) {
    }

    public function lock(mixed $name, mixed $seconds = 0, #[\SensitiveParameter] mixed $owner = null): Lock
    {
        $owner = $owner === null ? null : "$owner";
        return new DistLockLock($this->source(), $this->prefixOfLocks() . $name, (float) $seconds, $owner);
    }

    public function restoreLock(mixed $name, #[\SensitiveParameter] mixed $owner): Lock
    {
        return $this->lock($name, 0, $owner);
    }

    /** The same locks as lock() gives, as the extension's own objects. */
    public function locks(): Locks
    {
        return $this->source()->locks($this->prefixOfLocks());
    }

    /** Breaks every lock with this store's prefix. The wrapped store would flush its own, and report success. */
    public function flushLocks(): bool
    {
        return $this->source()->flush($this->prefixOfLocks())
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
        // After a fluent setter, lock() must still be ours.
        $result = $this->values->$method(...$arguments);
        return $result === $this->values ? $this : $result;
    }

    protected function source(): LockSource
    {
        return $this->source;
    }

    protected function prefixOfLocks(): string
    {
        return $this->lockPrefix ?? $this->getPrefix();
    }
}
