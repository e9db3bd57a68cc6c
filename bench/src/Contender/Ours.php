<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use DistLock\Laravel\DistLockStore as LaravelStore;
use DistLock\Lock;
use DistLock\Support\LockSource;
use DistLock\Symfony\DistLockStore as SymfonyStore;
use Illuminate\Cache\ArrayStore;

/** distlock's cycles. The lease is always renewed, as it is by default. */
final class Ours
{
    public static function local(string $dir, bool $memory): Closure
    {
        return self::cycle(fn (string $key): Lock => new \CacheLock($key, $dir, $memory));
    }

    /**
     * @param class-string<Lock> $class
     * @param string|list<string> $server
     */
    public static function remote(string $class, string|array $server): Closure
    {
        return self::cycle(fn (string $key, ?float $ttl): Lock => $ttl === null
            ? new $class($key, $server)
            : new $class($key, $server, ttl: $ttl));
    }

    /** @param class-string<\MysqlLock|\PostgresLock> $class */
    public static function table(string $class, string $url): Closure
    {
        return self::cycle(fn (string $key, ?float $ttl): Lock => $ttl === null
            ? new $class($key, $url, table: 'distlock')
            : new $class($key, $url, table: 'distlock', ttl: $ttl));
    }

    public static function throughSymfony(string $url): Closure
    {
        return Symfony::cycle(new SymfonyStore($url));
    }

    public static function throughLaravel(string $url): Closure
    {
        return Laravel::cycle(new LaravelStore(new ArrayStore(), new LockSource($url)));
    }

    /** @param Closure(string, ?float): Lock $make given null for default options */
    public static function cycle(Closure $make): Closure
    {
        return function (string $key, Closure $body, ?float $ttl, ?float $wait) use ($make): mixed {
            $lock = $make($key, $ttl === Cycle::TTL ? null : $ttl);
            if (!$lock->lock($wait)) {
                return Cycle::REFUSED;
            }
            $body();
            return $lock->unlock();
        };
    }
}
