<?php

declare(strict_types=1);

namespace DistLock\Bench;

use DistLock\Bench\Contender\{Catalog, Cycle};
use DistLock\Harness\{EtcdCluster, MemcachedServer, MysqlServer, PostgresServer};
use DistLock\Harness\{Proxy, RedisServer, Server, SqlServer, TempDir};
use Symfony\Component\Lock\Store\PdoStore;

/** The throwaway servers and the directory of one backend. */
final class Deployment
{
    public const BACKENDS = ['local', 'redis', 'redlock', 'memcached', 'mysql', 'postgres', 'etcd'];

    /**
     * @param list<Server> $servers
     * @param list<int> $ports where the clients connect
     */
    private function __construct(
        public readonly string $backend,
        public readonly string $dir,
        public readonly array $servers,
        public readonly array $ports,
    ) {
    }

    public static function start(string $backend): self
    {
        $servers = match ($backend) {
            'local' => [],
            'redis' => [new RedisServer()],
            'redlock' => array_map(fn (): Server => new RedisServer(), range(1, 5)),
            'memcached' => [new MemcachedServer()],
            // With durable commits, as they ship.
            'mysql' => [self::withTables(new MysqlServer(['--innodb-flush-log-at-trx-commit=1']))],
            'postgres' => [self::withTables(new PostgresServer(['fsync' => 'on']))],
            // With durable commits, as it ships.
            'etcd' => (new EtcdCluster(flags: ['--unsafe-no-fsync=false']))->leaderFirst(),
        };
        // Every client of etcd uses the leader.
        $ports = array_slice(array_column($servers, 'port'), 0, $backend === 'etcd' ? 1 : null);
        $deployment = new self($backend, TempDir::create(), $servers, $ports);
        // A first cycle returns once a new server's grace period is over, so no timing includes that.
        $servers && (new Child(fn (): bool => (bool) Cycle::warmed(Catalog::of($deployment)['distlock'])))->join();
        return $deployment;
    }

    /** The same servers, each behind a proxy that adds this many seconds in each direction. */
    public function delayed(float $seconds): self
    {
        $ports = array_map(function (int $port) use ($seconds): int {
            $proxy = new Proxy($port);
            $proxy->delay($seconds);
            return $proxy->port;
        }, $this->ports);
        return new self($this->backend, $this->dir, $this->servers, $ports);
    }

    /** Those of Symfony and Laravel. */
    private static function withTables(SqlServer $server): SqlServer
    {
        $pdo = $server->pdo();
        (new PdoStore($pdo))->createTable();
        $key = $server instanceof MysqlServer ? '`key`' : 'key';
        $pdo->exec("CREATE TABLE cache_locks ($key VARCHAR(255) PRIMARY KEY, owner VARCHAR(255), expiration INT)");
        return $server;
    }
}
