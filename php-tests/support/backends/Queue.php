<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** The waiters for one key, as the server has them. */
abstract class Queue
{
    abstract public function length(): int;

    public function await(int $length): void
    {
        Clock::until(fn () => $this->length() === $length, "$length in the queue");
    }

    /** Starts a call that waits, and returns once it has its place at the end. */
    public function join(RemoteLock $waiter, string $method = 'lock', mixed ...$arguments): RemoteLock
    {
        $ahead = $this->length();
        $waiter->begin($method, ...$arguments);
        $this->await($ahead + 1);
        return $waiter;
    }

    /** On Redis, that of the last server that keeps the key. */
    public static function of(Backend $backend, string $key): self
    {
        $store = $backend->stores[count($backend->stores) - 1];
        $key = $backend->nameOf($key);
        return match (true) {
            $store instanceof EtcdNamespace => new EtcdQueue($store, $key),
            $store instanceof SentinelGroup => new RedisQueue($store->master(), $key),
            $store instanceof RedisCluster => new RedisQueue($store->owner($key), $key),
            default => new RedisQueue($store, $key),
        };
    }
}
