<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** The waiters for one key on one Redis server. */
final class RedisQueue
{
    public function __construct(private readonly RedisServer $server, private readonly string $key)
    {
    }

    /** The server's name for the side key with this role, while it exists. */
    public function sideKey(string $role): ?string
    {
        $isIt = fn (string $name) => str_starts_with($name, "$this->key~distlock~$role:");
        return current(array_filter($this->server->call('KEYS', '*'), $isIt)) ?: null;
    }

    public function length(): int
    {
        $name = $this->sideKey('queue');
        return $name === null ? 0 : $this->server->call('ZCARD', $name);
    }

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

    /** For a backend whose waiters all queue on Redis: the last server that keeps the key. */
    public static function of(Backend $backend, string $key): self
    {
        $store = $backend->stores[count($backend->stores) - 1];
        return new self(match (true) {
            $store instanceof SentinelGroup => $store->master(),
            $store instanceof RedisCluster => $store->owner($key),
            default => $store,
        }, $key);
    }
}
