<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Calls the JSON gateway of one etcd member. */
final class EtcdClient
{
    public function __construct(public readonly int $port)
    {
    }

    /** @return ?array<string, mixed> null if the member refuses or is silent */
    public function tryCall(string $path, array $request = [], float $timeout = 1): ?array
    {
        $context = stream_context_create(['http' => [
            'method' => 'POST',
            'header' => 'Content-Type: application/json',
            'content' => json_encode((object) $request),
            'timeout' => $timeout,
        ]]);
        return json_decode((string) @file_get_contents("http://127.0.0.1:$this->port/v3/$path", false, $context), true);
    }

    /** @return array<string, mixed> */
    public function call(string $path, array $request = []): array
    {
        return Clock::until(fn () => $this->tryCall($path, $request, Clock::scaled(5)), "etcd to answer $path");
    }

    /** @return array<string, string> the values by their keys, the oldest first */
    public function entries(string $prefix): array
    {
        $pairs = $this->call('kv/range', self::under($prefix) + ['sort_target' => 'CREATE'])['kvs'] ?? [];
        $decoded = fn (string $field) => array_map(fn (array $pair) => base64_decode($pair[$field] ?? ''), $pairs);
        return array_combine($decoded('key'), $decoded('value'));
    }

    public function delete(string $prefix): void
    {
        $this->call('kv/deleterange', self::under($prefix));
    }

    /** The ID of the lease of a key under the prefix, where the oldest has place 0. */
    public function leaseOf(string $prefix, int $place = 0): string
    {
        $reply = $this->call('kv/range', self::under($prefix) + ['sort_target' => 'CREATE']);
        return $reply['kvs'][$place]['lease'] ?? '0';
    }

    /** What is left of the oldest key's lease. */
    public function secondsLeft(string $prefix): int
    {
        return max(0, (int) ($this->call('kv/lease/timetolive', ['ID' => $this->leaseOf($prefix)])['TTL'] ?? 0));
    }

    public function leaseCount(): int
    {
        return count($this->call('lease/leases')['leases'] ?? []);
    }

    /** @return list<string> the real etcdctl, pointed here */
    public function etcdctl(string ...$arguments): array
    {
        return [Binary::find('DISTLOCK_ETCDCTL', 'etcdctl'), "--endpoints=127.0.0.1:$this->port", ...$arguments];
    }

    /** @return array{key: string, range_end: string} */
    private static function under(string $prefix): array
    {
        $end = $prefix === '' ? "\0" : substr($prefix, 0, -1) . chr(ord($prefix[-1]) + 1);
        return ['key' => base64_encode($prefix === '' ? "\0" : $prefix), 'range_end' => base64_encode($end)];
    }
}
