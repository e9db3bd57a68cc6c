<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use DistLock\Bench\Deployment;
use Symfony\Component\Lock\Store;

/** Who competes on each backend. Cycle says what a contender is. */
final class Catalog
{
    /** @return array<string, Closure> */
    public static function of(Deployment $deployment): array
    {
        return match ($deployment->backend) {
            'local' => self::local($deployment->dir),
            'redis' => self::redis(...$deployment->ports),
            'redlock' => self::redlock($deployment->ports),
            'memcached' => self::memcached(...$deployment->ports),
            'mysql' => self::mysql(...$deployment->ports),
            'postgres' => self::postgres(...$deployment->ports),
            'etcd' => self::etcd(...$deployment->ports),
        };
    }

    /** @return array<string, Closure> with those that only show how fast a lock can change hands */
    public static function forHandOver(Deployment $deployment): array
    {
        return self::of($deployment) + ($deployment->backend !== 'redis' ? [] : [
            'bare-queue' => fn (): Closure => Bare::redisQueue(Clients::redis(...$deployment->ports)),
            'bare-hand-over' => fn (): Closure => BareHandOver::cycle(...$deployment->ports),
        ]);
    }

    public static function isOurs(string $name): bool
    {
        return str_starts_with($name, 'distlock');
    }

    /** @return array<string, Closure> */
    private static function local(string $dir): array
    {
        $semaphores = new SysvSemaphores($dir);
        return [
            'symfony' => fn (): Closure => Symfony::cycle(new Store\FlockStore($dir)),
            'malkusch' => fn (): Closure => Malkusch::flock($dir),
            'malkusch-sem' => fn (): Closure => Malkusch::semaphore($semaphores),
            'laravel' => fn (): Closure => Laravel::files($dir),
            'bare' => fn (): Closure => Bare::flock($dir),
            'distlock' => fn (): Closure => Ours::local("$dir/distlock", memory: false),
            'distlock-memory' => fn (): Closure => Ours::local("$dir/distlock", memory: true),
        ];
    }

    /** @return array<string, Closure> */
    private static function redis(int $port): array
    {
        $url = "redis://127.0.0.1:$port";
        return [
            'symfony' => fn (): Closure => Symfony::cycle(new Store\RedisStore(Clients::redis($port))),
            'malkusch' => fn (): Closure => Malkusch::redis([Clients::redis($port)]),
            'laravel' => fn (): Closure => Laravel::redis($port),
            'laravel-1ms' => fn (): Closure => Laravel::redis($port, pollMs: 1),
            'bare' => fn (): Closure => Bare::redis(Clients::redis($port)),
            'distlock' => fn (): Closure => Ours::remote(\RedisLock::class, $url),
            'distlock-symfony' => fn (): Closure => Ours::throughSymfony($url),
            'distlock-laravel' => fn (): Closure => Ours::throughLaravel($url),
        ];
    }

    /**
     * @param list<int> $ports
     * @return array<string, Closure>
     */
    private static function redlock(array $ports): array
    {
        $urls = array_map(fn (int $port): string => "redis://127.0.0.1:$port", $ports);
        return [
            'symfony' => fn (): Closure => Symfony::redlock(Clients::redlockNodes($ports)),
            'malkusch' => fn (): Closure => Malkusch::redis(Clients::redlockNodes($ports)),
            'bare' => fn (): Closure => BareRedlock::inTurn(Clients::redlockNodes($ports)),
            'bare-fanout' => fn (): Closure => BareRedlock::atOnce($ports),
            'distlock' => fn (): Closure => Ours::remote(\RedLock::class, $urls),
        ];
    }

    /** @return array<string, Closure> */
    private static function memcached(int $port): array
    {
        return [
            'symfony' => fn (): Closure => Symfony::cycle(new Store\MemcachedStore(Clients::memcached($port))),
            'malkusch' => fn (): Closure => Malkusch::memcached(Clients::memcached($port)),
            'laravel' => fn (): Closure => Laravel::memcached($port),
            'laravel-1ms' => fn (): Closure => Laravel::memcached($port, pollMs: 1),
            'bare' => fn (): Closure => Bare::memcached(Clients::memcached($port)),
            'distlock' => fn (): Closure => Ours::remote(\MemcacheLock::class, "memcache://127.0.0.1:$port"),
        ];
    }

    /** @return array<string, Closure> */
    private static function mysql(int $port): array
    {
        $url = "mysql://root@127.0.0.1:$port/test";
        return [
            'symfony' => fn (): Closure => Symfony::cycle(new Store\PdoStore(Clients::mysql($port))),
            'malkusch' => fn (): Closure => Malkusch::mysql(Clients::mysql($port)),
            'laravel' => fn (): Closure => Laravel::database('mysql', $port, 'root'),
            'bare' => fn (): Closure => Bare::mysql(Clients::mysql($port)),
            'distlock' => fn (): Closure => Ours::remote(\MysqlLock::class, $url),
            'distlock-table' => fn (): Closure => Ours::table(\MysqlLock::class, $url),
        ];
    }

    /** @return array<string, Closure> */
    private static function postgres(int $port): array
    {
        $url = "postgres://postgres@127.0.0.1:$port/test";
        return [
            'symfony' => fn (): Closure => Symfony::cycle(new Store\PostgreSqlStore(Clients::postgres($port))),
            'symfony-table' => fn (): Closure => Symfony::cycle(new Store\PdoStore(Clients::postgres($port))),
            'laravel' => fn (): Closure => Laravel::database('pgsql', $port, 'postgres'),
            'malkusch' => fn (): Closure => Malkusch::postgres(Clients::postgres($port)),
            'bare' => fn (): Closure => Bare::postgres(Clients::postgres($port)),
            'distlock' => fn (): Closure => Ours::remote(\PostgresLock::class, $url),
            'distlock-table' => fn (): Closure => Ours::table(\PostgresLock::class, $url),
        ];
    }

    /** @return array<string, Closure> */
    private static function etcd(int $port): array
    {
        return [
            'lock-service' => fn (): Closure => EtcdGateway::cycle($port),
            'distlock' => fn (): Closure => Ours::remote(\EtcdLock::class, "etcd://127.0.0.1:$port"),
        ];
    }
}
