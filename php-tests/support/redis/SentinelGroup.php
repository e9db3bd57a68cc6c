<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** A Redis master, its replicas and their sentinels. It fails over only when told to. */
final class SentinelGroup implements Store
{
    public const NAME = 'locks';

    private const NEVER_DOWN = 600000;

    /** @var list<RedisServer> the first master, then its replicas */
    public readonly array $nodes;

    /** @var list<SentinelServer> */
    public readonly array $sentinels;

    public readonly AnnouncedPorts $ports;

    public function __construct(
        int $replicas = 1,
        int $sentinels = 1,
        private readonly ?string $password = null,
        private readonly ?string $sentinelPassword = null,
        bool $isProxied = false,
    ) {
        $this->ports = new AnnouncedPorts($isProxied);
        $config = ['repl-diskless-sync no', 'hz 50', ...($password === null ? [] : ["masterauth \"$password\""])];
        $this->nodes = array_map(fn () => new RedisServer($config, $password), range(0, $replicas));
        array_map(fn (RedisServer $node) => $this->ports->configure($node, 'replica-announce-port'), $this->nodes);
        array_map(fn (RedisServer $node) => $this->follow($node, $this->nodes[0]), array_slice($this->nodes, 1));
        $this->sentinels = array_map(fn () => $this->startSentinel(intdiv($sentinels, 2) + 1), range(1, $sentinels));
        foreach ($this->sentinels as $sentinel) {
            $others = fn () => count($sentinel->call('SENTINEL', 'SENTINELS', self::NAME));
            Clock::until(fn () => $others() === $sentinels - 1, 'the sentinels to meet');
        }
        $this->awaitReplicas($replicas);
    }

    public function url(): string
    {
        $credentials = $this->password === null ? '' : ':' . rawurlencode($this->password) . '@';
        $addresses = $this->ports->addresses($this->sentinels);
        $query = $this->sentinelPassword === null ? '' : '?sentinel_password=' . rawurlencode($this->sentinelPassword);
        return "redis+sentinel://$credentials$addresses/" . self::NAME . $query;
    }

    /** According to the last sentinel, so a test may kill any other. */
    public function master(): RedisServer
    {
        [, $port] = $this->lastSentinel()->call('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', self::NAME);
        return $this->ports->find($this->nodes, (int) $port);
    }

    /** Kills the master, and returns it once the sentinels have promoted a replica. */
    public function killMaster(): RedisServer
    {
        $old = $this->master();
        $old->kill();
        $this->setDownAfter((int) Clock::scaled(1000));
        $this->awaitSuccessor($old);
        $this->setDownAfter(self::NEVER_DOWN);
        return $old;
    }

    /** Promotes a replica and returns the old master, which goes on taking writes for several seconds. */
    public function failOver(): RedisServer
    {
        $old = $this->master();
        Clock::until(function (): bool {
            try {
                return $this->lastSentinel()->call('SENTINEL', 'FAILOVER', self::NAME) === 'OK';
            } catch (\RuntimeException $error) {
                return preg_match('/^(NOGOODSLAVE|INPROG)/', $error->getMessage()) ? false : throw $error;
            }
        }, 'a replica that is fit for promotion');
        $this->awaitSuccessor($old);
        return $old;
    }

    /** Makes a former master a replica now; the sentinels take some ten seconds to. */
    public function rejoin(RedisServer $node): void
    {
        $this->follow($node, $this->master());
    }

    /** Returns once this many replicas confirm a write. */
    public function awaitReplicas(int $count): void
    {
        Clock::until(function () use ($count): bool {
            $client = $this->master()->client();
            $client->call('SET', 'replication probe', 1);
            $client->call('DEL', 'replication probe');
            return $client->call('WAIT', $count, 50) >= $count;
        }, "$count replicas");
    }

    public function get(string $key): ?string
    {
        return $this->master()->call('GET', $key);
    }

    public function set(string $key, string $value): void
    {
        $this->master()->call('SET', $key, $value);
    }

    public function flush(): void
    {
        $this->master()->flush();
    }

    public function wipe(): void
    {
        $this->master()->wipe();
    }

    private function startSentinel(int $quorum): SentinelServer
    {
        $name = self::NAME;
        $replicas = array_map($this->ports->of(...), array_slice($this->nodes, 1));
        $sentinel = new SentinelServer([
            "sentinel monitor $name 127.0.0.1 {$this->ports->of($this->nodes[0])} $quorum",
            "sentinel down-after-milliseconds $name " . self::NEVER_DOWN,
            "sentinel failover-timeout $name " . (int) Clock::scaled(4000),
            ...array_map(fn (int $port) => "sentinel known-replica $name 127.0.0.1 $port", $replicas),
            ...($this->password === null ? [] : ["sentinel auth-pass $name \"$this->password\""]),
        ], $this->sentinelPassword);
        // A sentinel that a busy machine keeps waiting for 2 s would otherwise do nothing for 30 s.
        if ((int) $this->nodes[0]->info('redis_version') >= 7) {
            $sentinel->call('SENTINEL', 'DEBUG', 'TILT-TRIGGER', self::NEVER_DOWN);
        }
        return $sentinel;
    }

    private function lastSentinel(): SentinelServer
    {
        return $this->sentinels[count($this->sentinels) - 1];
    }

    private function follow(RedisServer $node, RedisServer $master): void
    {
        $node->call('REPLICAOF', '127.0.0.1', $this->ports->of($master));
    }

    private function setDownAfter(int $milliseconds): void
    {
        foreach ($this->sentinels as $sentinel) {
            if (Port::connect($sentinel->port)) {
                $sentinel->call('SENTINEL', 'SET', self::NAME, 'down-after-milliseconds', $milliseconds);
            }
        }
    }

    private function awaitSuccessor(RedisServer $old): void
    {
        Clock::until(fn () => $this->master() !== $old, 'a new master');
    }
}
