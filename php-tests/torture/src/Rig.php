<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\{Backend, Database, EtcdCluster, MemcachedServer, MysqlDatabase, MysqlServer, PostgresServer};
use DistLock\Harness\{Proxy, RedisCluster, RedisServer, SentinelGroup, Server, SqlServer, Store};

/** A backend on servers of its own, set up as its documentation demands. */
final class Rig
{
    /** The workers' SQL account. An administrator is exempt from most limits. */
    public const USER = 'worker';

    public const MEMCACHED_CONNECTIONS = 128;

    /** Each write reaches the kernel before its reply, so a killed server forgets nothing. */
    private const DURABLE = ['appendonly yes', 'appendfsync no'];

    /** Through the proxies, where it has any. */
    public readonly Backend $backend;

    /** The same with no option in its URLs, for the keepers. */
    public readonly Backend $withDefaults;

    /** @var list<Server> those that may be killed and started again */
    public readonly array $servers;

    public readonly ?EtcdCluster $etcd;

    public function __construct(Settings $settings)
    {
        $this->etcd = $settings->backend === 'etcd' ? new EtcdCluster(election: 0.5, partitions: true) : null;
        $redis = fn () => new RedisServer(self::DURABLE);
        $memcached = fn () => new MemcachedServer(['-M', '-m', 2, '-I', '512k', '-c', self::MEMCACHED_CONNECTIONS]);
        $this->servers = match ($settings->backend) {
            'redis' => [$redis()],
            'redlock' => array_map($redis, range(1, 5)),
            'memcached' => [$memcached()],
            'memcached-quorum' => array_map($memcached, range(1, 3)),
            'mysql', 'mysql-table' => [new MysqlServer()],
            'postgres', 'postgres-table' => [new PostgresServer(['max_locks_per_transaction' => 10])],
            'etcd' => $this->etcd->members,
            default => [],
        };
        $stores = array_map(fn (Server $one) => $one instanceof SqlServer ? $one->database() : $one, $this->servers);
        $stores = match ($settings->backend) {
            'sentinel' => [new SentinelGroup(isProxied: true)],
            'cluster' => [new RedisCluster(hasReplicas: true, isProxied: true)],
            'etcd' => $this->etcd->backend()->stores,
            default => $stores,
        };
        $backend = $stores
            ? new Backend($settings->backend, array_map(self::url(...), $stores), $stores)
            : Backend::start($settings->backend);
        $backend = $this->etcd?->proxied() ?? ($backend->has('proxy') ? $backend->proxied() : $backend);
        $backend = $settings->flaw === 'empty-restart' ? $backend->withOptions('grace=0') : $backend;
        $this->withDefaults = $backend;
        $backend = $settings->backend === 'cluster' ? $backend->withOptions('replicas=1') : $backend;
        $this->backend = $backend->has('server') ? $backend->withOptions('timeout=0.5') : $backend;
    }

    /** @return list<Server> every server that keeps locks */
    public function nodes(): array
    {
        $store = $this->backend->stores[0];
        return $store instanceof SentinelGroup || $store instanceof RedisCluster ? $store->nodes : $this->servers;
    }

    /** @return list<Proxy> */
    public function proxies(): array
    {
        $store = $this->backend->stores[0];
        return $store instanceof SentinelGroup || $store instanceof RedisCluster
            ? array_map($store->ports->proxy(...), [...$store->nodes, ...$store->sentinels ?? []])
            : $this->backend->proxies;
    }

    /** What the server calls one of the keys. */
    public function anyName(): string
    {
        return $this->backend->nameOf(Dice::pick([...Jobs::KEYS, Jobs::SEMAPHORE, ...Keeper::KEYS, Keeper::SEMAPHORE]));
    }

    /** @return list<RedisServer> */
    public function redisNodes(): array
    {
        return array_filter($this->nodes(), fn (Server $node) => $node instanceof RedisServer);
    }

    /** @return list<string> what is still held after its lease, or will never expire */
    public function leftovers(): array
    {
        $found = [];
        $deadline = microtime(true) + $this->backend->storedLease(Jobs::LEASE) + ($this->etcd ? 10 : 2);
        foreach ([...Jobs::KEYS, Jobs::FORCED, Jobs::SEMAPHORE] as $key) {
            $permits = $key === Jobs::SEMAPHORE && $this->backend->has('permits') ? Jobs::PERMITS : 1;
            $locks = array_map(fn () => $this->backend->lock($key, permits: $permits), range(1, $permits));
            if (in_array(false, array_map(fn ($lock) => $lock->lock(max(0, $deadline - microtime(true))), $locks))) {
                $found[] = "lock $key is stuck after every worker has gone";
            }
        }
        $locks = null;
        foreach ($this->etcd ? $this->etcdKeysAfter($deadline + 5) : [] as $key) {
            $found[] = "key $key is left in etcd";
        }
        $isMaster = fn (RedisServer $node) => $node->info('role') === 'master';
        foreach (array_filter($this->redisNodes(), $isMaster) as $node) {
            $expires = fn (string $key) => $node->call('PTTL', $key) !== -1;
            foreach (array_filter($node->keys(), fn (string $key) => !$expires($key)) as $key) {
                $found[] = "key $key on {$node->address()} never expires";
            }
        }
        return $found;
    }

    /** @return list<string> */
    private function etcdKeysAfter(float $deadline): array
    {
        while (($entries = $this->etcd->client()->entries('')) && microtime(true) < $deadline) {
            usleep(100_000);
        }
        return array_keys($entries);
    }

    private static function url(Store $store): string
    {
        if ($store instanceof Database) {
            $user = self::USER;
            $store->pdo()->exec("CREATE USER $user");
            $place = $store instanceof MysqlDatabase ? "$store->name.*" : 'SCHEMA public';
            $store->pdo()->exec("GRANT ALL ON $place TO $user");
        }
        return preg_replace('~//\w+@~', '//' . self::USER . '@', $store->url());
    }
}
