<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use malkusch\lock\mutex\{FlockMutex, MemcachedMutex, MySQLMutex, PgAdvisoryLockMutex, PHPRedisMutex, SemaphoreMutex};

/** malkusch/lock. On Redis and Memcached it cannot just try, and one number is both the wait limit and the TTL. */
final class Malkusch
{
    private const DEFAULT_TIMEOUT = 3;

    public static function flock(string $dir): Closure
    {
        return fn (string $key, Closure $body): mixed
            => (new FlockMutex(fopen("$dir/$key", 'c')))->synchronized($body);
    }

    public static function semaphore(SysvSemaphores $semaphores): Closure
    {
        return fn (string $key, Closure $body): mixed
            => (new SemaphoreMutex($semaphores->get($key)))->synchronized($body);
    }

    /** @param list<\Redis> $nodes */
    public static function redis(array $nodes): Closure
    {
        return fn (string $key, Closure $body, ?float $ttl): mixed
            => (new PHPRedisMutex($nodes, $key, (int) ($ttl ?? self::DEFAULT_TIMEOUT)))->synchronized($body);
    }

    public static function memcached(\Memcached $memcached): Closure
    {
        return fn (string $key, Closure $body, ?float $ttl): mixed
            => (new MemcachedMutex($key, $memcached, (int) ($ttl ?? self::DEFAULT_TIMEOUT)))->synchronized($body);
    }

    public static function mysql(\PDO $pdo): Closure
    {
        return fn (string $key, Closure $body, ?float $ttl, ?float $wait): mixed
            => (new MySQLMutex($pdo, $key, (int) ($wait ?? Cycle::AN_HOUR)))->synchronized($body);
    }

    public static function postgres(\PDO $pdo): Closure
    {
        return fn (string $key, Closure $body): mixed => (new PgAdvisoryLockMutex($pdo, $key))->synchronized($body);
    }
}
