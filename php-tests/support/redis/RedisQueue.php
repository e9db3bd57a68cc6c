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

    /** The waiters whose entry names a channel that has a listener. After a new login, the entry changes last. */
    public function listening(string $channels = 'CHANNELS'): int
    {
        $name = $this->sideKey('waiters');
        $entries = $name === null ? '' : implode(' ', $this->server->call('HVALS', $name));
        $isNamed = fn (string $channel) => str_contains($channel, 'wake') && str_contains($entries, $channel);
        return count(array_filter($this->server->call('PUBSUB', $channels), $isNamed));
    }

    public function length(): int
    {
        $name = $this->sideKey('queue');
        return $name === null ? 0 : $this->server->call('ZCARD', $name);
    }
}
