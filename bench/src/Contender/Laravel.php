<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use Illuminate\Cache\{DatabaseStore, FileStore, MemcachedStore, RedisStore};
use Illuminate\Contracts\Cache\LockProvider;
use Illuminate\Database\Capsule\Manager as Database;
use Illuminate\Filesystem\Filesystem;
use Illuminate\Redis\RedisManager;

/** Laravel's cache locks. $pollMs replaces the default pause of 250 ms between attempts. */
final class Laravel
{
    public static function files(string $dir): Closure
    {
        return self::cycle(new FileStore(new Filesystem(), $dir));
    }

    public static function redis(int $port, ?int $pollMs = null): Closure
    {
        $manager = new RedisManager(null, 'phpredis', ['default' => ['host' => '127.0.0.1', 'port' => $port]]);
        return self::cycle(new RedisStore($manager), $pollMs);
    }

    public static function memcached(int $port, ?int $pollMs = null): Closure
    {
        return self::cycle(new MemcachedStore(Clients::memcached($port)), $pollMs);
    }

    public static function database(string $driver, int $port, string $user): Closure
    {
        $database = new Database();
        $database->addConnection([
            'driver' => $driver,
            'host' => '127.0.0.1',
            'port' => $port,
            'database' => 'test',
            'username' => $user,
            'password' => '',
        ]);
        return self::cycle(new DatabaseStore($database->getConnection(), 'cache'));
    }

    public static function cycle(LockProvider $store, ?int $pollMs = null): Closure
    {
        return function (string $key, Closure $body, ?float $ttl, ?float $wait) use ($store, $pollMs): mixed {
            $lock = $store->lock($key, (int) $ttl);
            $pollMs && $lock->betweenBlockedAttemptsSleepFor($pollMs);
            if (!($wait === 0.0 ? $lock->get() : $lock->block($wait ?? Cycle::AN_HOUR))) {
                return Cycle::REFUSED;
            }
            $body();
            return $lock->release();
        };
    }
}
