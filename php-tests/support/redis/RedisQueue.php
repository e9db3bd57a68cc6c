<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** The waiters for one key on one Redis server. */
final class RedisQueue extends Queue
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
}
