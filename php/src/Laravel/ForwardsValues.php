<?php

declare(strict_types=1);

namespace DistLock\Laravel;

/**
 * The methods of a cache store, passed on to the store in $this->values.
 *
 * @internal
 */
trait ForwardsValues
{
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

    /** Laravel's sessions clone a store and then change its connection. */
    public function __clone()
    {
        $this->values = clone $this->values;
    }
}
