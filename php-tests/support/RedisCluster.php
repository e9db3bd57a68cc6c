<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A Redis Cluster of three masters with no replicas. A test that starts one needs `redis7`. */
final class RedisCluster implements Store
{
    private const RANGES = [[0, 5460], [5461, 10922], [10923, 16383]];

    /** @var list<RedisServer> */
    public readonly array $nodes;

    public function __construct(private readonly ?string $password = null)
    {
        $busPorts = array_map(fn () => Port::reserve(), self::RANGES);
        $config = ['cluster-enabled yes', 'cluster-node-timeout 600000'];
        $start = fn (int $busPort) => new RedisServer([...$config, "cluster-port $busPort"], $password);
        $this->nodes = array_map($start, $busPorts);
        foreach ($this->nodes as $index => $node) {
            $node->call('CLUSTER', 'SET-CONFIG-EPOCH', $index + 1);
            $node->call('CLUSTER', 'ADDSLOTSRANGE', ...self::RANGES[$index]);
            foreach (array_slice($this->nodes, 0, $index) as $earlier => $other) {
                $node->call('CLUSTER', 'MEET', '127.0.0.1', $other->port, $busPorts[$earlier]);
            }
        }
        foreach ($this->nodes as $node) {
            Clock::until(fn () => str_contains($node->call('CLUSTER', 'INFO'), 'cluster_state:ok'), 'the Cluster');
        }
    }

    public function url(): string
    {
        $credentials = $this->password === null ? '' : ':' . rawurlencode($this->password) . '@';
        $addresses = array_map(fn (Server $node) => $node->address(), $this->nodes);
        return "redis+cluster://$credentials" . implode(',', $addresses);
    }

    public function slot(string $key): int
    {
        return $this->nodes[0]->call('CLUSTER', 'KEYSLOT', $key);
    }

    /** The node that has the key's slot. During a migration, that is still the source. */
    public function owner(string $key): RedisServer
    {
        $slot = $this->slot($key);
        foreach ($this->nodes[0]->call('CLUSTER', 'SLOTS') as [$first, $last, [, $port]]) {
            if ($first <= $slot && $slot <= $last) {
                return array_column($this->nodes, null, 'port')[$port];
            }
        }
        throw new \RuntimeException("Slot $slot has no owner");
    }

    /** Starts to move the key's slot to the next node. */
    public function beginMigration(string $key): SlotMigration
    {
        $source = $this->owner($key);
        $target = $this->nodes[(array_search($source, $this->nodes, true) + 1) % count($this->nodes)];
        return new SlotMigration($this->slot($key), $source, $target, $this->nodes, $this->password);
    }

    public function get(string $key): ?string
    {
        return $this->owner($key)->call('GET', $key);
    }

    public function set(string $key, string $value): void
    {
        $this->owner($key)->call('SET', $key, $value);
    }

    public function wipe(): void
    {
        array_map(fn (RedisServer $node) => $node->wipe(), $this->nodes);
    }
}
