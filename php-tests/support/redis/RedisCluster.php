<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A Redis Cluster of three masters, which fails over only when told to. A test that starts one needs `redis7`. */
final class RedisCluster implements Store
{
    private const RANGES = [[0, 5460], [5461, 10922], [10923, 16383]];

    /** @var list<RedisServer> */
    public readonly array $nodes;

    public readonly AnnouncedPorts $ports;

    /** @param bool $hasReplicas one for each master */
    public function __construct(
        private readonly ?string $password = null,
        bool $hasReplicas = false,
        bool $isProxied = false,
    ) {
        $this->ports = new AnnouncedPorts($isProxied);
        $busPorts = array_map(fn () => Port::reserve(), [...self::RANGES, ...($hasReplicas ? self::RANGES : [])]);
        $config = ['cluster-enabled yes', 'cluster-node-timeout 600000', 'repl-diskless-sync no'];
        $start = fn (int $busPort) => new RedisServer([...$config, "cluster-port $busPort"], $password);
        $this->nodes = array_map($start, $busPorts);
        foreach ($this->nodes as $index => $node) {
            $this->ports->configure($node, 'cluster-announce-port');
            $node->call('CLUSTER', 'SET-CONFIG-EPOCH', $index + 1);
            isset(self::RANGES[$index]) && $node->call('CLUSTER', 'ADDSLOTSRANGE', ...self::RANGES[$index]);
            foreach (array_slice($this->nodes, 0, $index) as $earlier => $other) {
                $node->call('CLUSTER', 'MEET', '127.0.0.1', $other->port, $busPorts[$earlier]);
            }
        }
        foreach ($this->nodes as $node) {
            Clock::until(fn () => str_contains($node->call('CLUSTER', 'INFO'), 'cluster_state:ok'), 'the Cluster');
        }
        foreach (array_slice($this->nodes, count(self::RANGES)) as $index => $replica) {
            $replica->call('CLUSTER', 'REPLICATE', $this->nodes[$index]->call('CLUSTER', 'MYID'));
        }
        foreach (self::RANGES as $index => [, $last]) {
            $this->nodes[$index]->skipGrace($this->markerIn($last));
        }
        $hasReplicas && $this->awaitReplicas();
    }

    public function url(): string
    {
        $credentials = $this->password === null ? '' : ':' . rawurlencode($this->password) . '@';
        return "redis+cluster://$credentials" . $this->ports->addresses($this->nodes);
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
                return $this->ports->find($this->nodes, $port);
            }
        }
        throw new \RuntimeException("Slot $slot has no owner");
    }

    /** Starts to move the key's slot to the next master. */
    public function beginMigration(string $key): SlotMigration
    {
        [$source, $masters] = [$this->owner($key), $this->masters()];
        $target = $masters[(array_search($source, $masters, true) + 1) % count($masters)];
        return new SlotMigration($this->slot($key), $source, $target, $masters, $this->password);
    }

    /** @return list<RedisServer> */
    public function masters(): array
    {
        return array_values(array_filter($this->nodes, fn (RedisServer $node) => $node->info('role') === 'master'));
    }

    public function replicaOf(RedisServer $master): ?RedisServer
    {
        $follows = fn (RedisServer $node) => (int) $node->info('master_port') === $this->ports->of($master);
        return current(array_filter($this->nodes, $follows)) ?: null;
    }

    /** Returns once each master has a replica with all that it has now, and all nodes see the same slots. */
    public function awaitReplicas(): void
    {
        Clock::until(fn () => count($this->masters()) === count(self::RANGES), 'three masters');
        foreach ($this->masters() as $master) {
            $offset = (int) $master->info('master_repl_offset');
            Clock::until(function () use ($master, $offset): bool {
                $replica = $this->replicaOf($master);
                return $replica?->info('master_link_status') === 'up' && $replica->info('slave_repl_offset') >= $offset;
            }, 'a replica to catch up');
        }
        $view = fn (RedisServer $node) => json_encode([
            (int) explode('current_epoch:', $node->call('CLUSTER', 'INFO'))[1],
            array_map(fn (array $range) => array_slice($range, 0, 3), $node->call('CLUSTER', 'SLOTS')),
        ]);
        Clock::until(fn () => count(array_unique(array_map($view, $this->nodes))) === 1, 'the nodes to agree');
    }

    public function get(string $key): ?string
    {
        return $this->owner($key)->call('GET', $key);
    }

    public function set(string $key, string $value): void
    {
        $this->owner($key)->call('SET', $key, $value);
    }

    public function flush(): void
    {
        array_map(fn (RedisServer $node) => $node->flush(), $this->masters());
    }

    public function wipe(): void
    {
        array_map(fn (RedisServer $node) => $node->wipe(), $this->masters());
    }

    /** As core/src/backend/redis/side_key.rs names it. */
    private function markerIn(int $slot): string
    {
        $flips = [
            0x88d4, 0x808a, 0x9007, 0x9efb, 0x19a2, 0x0c93, 0x1184, 0x8eed, 0x1efb, 0x8022, 0x89c4, 0x82aa,
            0x9447, 0x967b,
        ];
        [$wrongBits, $nibbles] = [$this->slot(RedisServer::MARKER . ':@@@@') ^ $slot, 0];
        foreach ($flips as $bit => $flip) {
            $nibbles ^= $flip * ($wrongBits >> $bit & 1);
        }
        $letter = fn (int $index): string => chr(0x40 | $nibbles >> 4 * $index & 0xf);
        return RedisServer::MARKER . ':' . implode(array_map($letter, range(0, 3)));
    }
}
