<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Every backend that the conformance suite runs on. */
final class BackendTable
{
    public const CAPABILITIES = [
        'lease' => 'holds expire; maxHold, detach(), resume() and forceUnlock() work',
        'wakeup' => 'waiters wake without polling',
        'order' => 'waiters are served in order of arrival',
        'fence' => 'fence() works',
        'readers' => 'lockShared() works',
        'permits' => 'permits above 1 work',
        'once' => 'once() works',
        'server' => 'locks are kept across the network',
        'proxy' => 'Backend::proxied() sees all the traffic',
        'restart' => 'the stores are private Servers, which a test may kill or freeze',
        'redis' => 'the stores are Redis servers, whose keys a test may read',
        'flush' => 'the stores have flush(), which begins a new epoch',
        'quorum' => 'a majority of the stores decides',
    ];

    /**
     * "stores" starts what the backend needs. "arguments" turns their URLs into constructor arguments.
     *
     * @return array<string, array{class: string, has: string, stores: callable, arguments: callable}>
     */
    public static function rows(): array
    {
        $oneServer = fn (array $urls) => ['server' => $urls[0]];
        return [
            'file' => [
                'class' => \CacheLock::class,
                'has' => 'wakeup fence readers permits once',
                'stores' => fn () => [new Directory('file')],
                'arguments' => fn (array $urls) => ['path' => substr($urls[0], strlen('file://'))],
            ],
            'memory' => [
                'class' => \CacheLock::class,
                'has' => 'wakeup fence readers permits',
                'stores' => fn () => [new Directory('memory')],
                'arguments' => fn (array $urls) => ['path' => substr($urls[0], strlen('memory://')), 'memory' => true],
            ],
            'redis' => [
                'class' => \RedisLock::class,
                'has' => 'lease wakeup order fence readers permits server proxy restart redis flush once',
                'stores' => fn () => [new RedisServer()],
                'arguments' => $oneServer,
            ],
            'sentinel' => [
                'class' => \RedisLock::class,
                'has' => 'lease wakeup order fence readers permits server redis flush once',
                'stores' => fn () => [new SentinelGroup()],
                'arguments' => $oneServer,
            ],
            'cluster' => [
                'class' => \RedisLock::class,
                'has' => 'lease wakeup order fence readers permits server redis flush once',
                'stores' => fn () => [new RedisCluster()],
                'arguments' => $oneServer,
            ],
            'redlock' => [
                'class' => \RedLock::class,
                'has' => 'lease wakeup fence readers server proxy restart quorum redis flush once',
                'stores' => fn () => array_map(fn () => new RedisServer(), range(1, 5)),
                'arguments' => fn (array $urls) => ['servers' => $urls],
            ],
            'memcached' => [
                'class' => \MemcacheLock::class,
                'has' => 'lease server proxy restart flush once',
                'stores' => fn () => [new MemcachedServer()],
                'arguments' => $oneServer,
            ],
            'memcached-quorum' => [
                'class' => \MemcacheLock::class,
                'has' => 'lease server proxy restart quorum flush once',
                'stores' => fn () => array_map(fn () => new MemcachedServer(), range(1, 3)),
                'arguments' => fn (array $urls) => ['server' => $urls],
            ],
            'mysql' => [
                'class' => \MysqlLock::class,
                'has' => 'wakeup server proxy once',
                'stores' => fn () => [MysqlDatabase::fresh()],
                'arguments' => $oneServer,
            ],
            'mysql-table' => [
                'class' => \MysqlLock::class,
                'has' => 'lease fence server proxy once',
                'stores' => fn () => [MysqlDatabase::fresh()],
                'arguments' => fn (array $urls) => ['server' => $urls[0], 'table' => 'locks'],
            ],
            'postgres' => [
                'class' => \PostgresLock::class,
                'has' => 'wakeup fence readers server proxy once',
                'stores' => fn () => [PostgresDatabase::fresh()],
                'arguments' => $oneServer,
            ],
            'postgres-table' => [
                'class' => \PostgresLock::class,
                'has' => 'lease fence server proxy once',
                'stores' => fn () => [PostgresDatabase::fresh()],
                'arguments' => fn (array $urls) => ['server' => $urls[0], 'table' => 'locks'],
            ],
            'etcd' => [
                'class' => \EtcdLock::class,
                'has' => 'lease wakeup order fence readers permits server proxy once',
                'stores' => fn () => [EtcdNamespace::fresh()],
                'arguments' => $oneServer,
            ],
        ];
    }

    /** @return array{class: string, has: string, stores: callable, arguments: callable} */
    public static function row(string $name): array
    {
        $rows = self::rows();
        return $rows[$name] ?? throw new \ValueError("No backend '$name' among " . implode(', ', array_keys($rows)));
    }

    /** $needs lists capabilities, such as "lease fence"; "!lease" asks for the lack of one. */
    public static function meets(string $name, string $needs): bool
    {
        $has = explode(' ', self::row($name)['has']);
        foreach (array_filter(explode(' ', $needs)) as $need) {
            $capability = ltrim($need, '!');
            if (!isset(self::CAPABILITIES[$capability])) {
                throw new \ValueError("No capability '$capability'");
            }
            if (in_array($capability, $has, true) !== ($capability === $need)) {
                return false;
            }
        }
        return true;
    }
}
