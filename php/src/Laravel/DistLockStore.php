<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Support\LockSource;
use Illuminate\Contracts\Cache\LockProvider;
use Illuminate\Contracts\Cache\Store;

/** A cache store whose locks are distlock's. Cached values stay in the store that it wraps. */
class DistLockStore implements Store, LockProvider
{
    /** @param ?string $lockPrefix replaces the prefixes of the connection and of the wrapped store */
    final public function __construct(
        protected Store $values,
        private readonly LockSource $source,
        private readonly ?string $lockPrefix = null,
        private readonly string $connectionPrefix = '',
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

    public function get(mixed $key): mixed
    {
        return $this->values->get($key);
    }

    /**
     * @param list<string> $keys
     * @return array<string, mixed>
     */
    public function many(array $keys): array
    {
        return $this->values->many($keys);
    }

    public function put(mixed $key, mixed $value, mixed $seconds): mixed
    {
        return $this->values->put($key, $value, $seconds);
    }

    /** @param array<string, mixed> $values */
    public function putMany(array $values, mixed $seconds): mixed
    {
        return $this->values->putMany($values, $seconds);
    }

    /** Laravel adds atomically only where it finds this method. */
    public function add(mixed $key, mixed $value, mixed $seconds): mixed
    {
        return method_exists($this->values, 'add')
            ? $this->values->add($key, $value, $seconds)
            : $this->get($key) === null && $this->put($key, $value, $seconds);
    }

    public function increment(mixed $key, mixed $value = 1): mixed
    {
        return $this->values->increment($key, $value);
    }

    public function decrement(mixed $key, mixed $value = 1): mixed
    {
        return $this->values->decrement($key, $value);
    }

    public function forever(mixed $key, mixed $value): mixed
    {
        return $this->values->forever($key, $value);
    }

    /** Part of the contract from Laravel 13. */
    public function touch(mixed $key, mixed $seconds): bool
    {
        return $this->values->touch($key, $seconds);
    }

    public function forget(mixed $key): mixed
    {
        return $this->values->forget($key);
    }

    public function flush(): mixed
    {
        return $this->values->flush();
    }

    public function getPrefix(): string
    {
        return (string) $this->values->getPrefix();
    }

    /** @param list<mixed> $arguments */
    public function __call(string $method, array $arguments): mixed
    {
        return $this->values->$method(...$arguments);
    }

    /** Laravel's sessions clone a store and then change its connection. */
    public function __clone()
    {
        $this->values = clone $this->values;
    }
}
