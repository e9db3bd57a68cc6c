<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use DistLock\Harness\Clock;

/** The least that a careful developer would write by hand. */
final class Bare
{
    public const DELETE_IF_MINE = 'return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("DEL", KEYS[1]) or 0';

    public static function flock(string $dir): Closure
    {
        return function (string $key, Closure $body, ?float $ttl, ?float $wait) use ($dir): mixed {
            $file = fopen("$dir/$key", 'c');
            if (!flock($file, $wait === 0.0 ? LOCK_EX | LOCK_NB : LOCK_EX)) {
                return Cycle::REFUSED;
            }
            $body();
            return flock($file, LOCK_UN);
        };
    }

    public static function redis(\Redis $redis): Closure
    {
        return self::polling(
            fn (string $key, string $token, int $ms): bool => $redis->set($key, $token, ['nx', 'px' => $ms]),
            fn (string $key, string $token): bool => self::deleteIfMine($redis, $key, $token),
        );
    }

    /** Passes one item through a list. It has no lease, so it is no usable lock, but no fair one can do less. */
    public static function redisQueue(\Redis $redis): Closure
    {
        $filled = [];
        return function (string $key, Closure $body) use ($redis, &$filled): bool {
            $filled[$key] ??= $redis->setnx("$key:filled", '1') && $redis->rPush($key, 'turn');
            $redis->blPop([$key], Cycle::AN_HOUR);
            $body();
            return $redis->rPush($key, 'turn') !== false;
        };
    }

    /** The owner check and the delete are two steps, so they can race. */
    public static function memcached(\Memcached $memcached): Closure
    {
        return self::polling(
            fn (string $key, string $token, int $ms): bool => $memcached->add($key, $token, intdiv($ms, 1000)),
            fn (string $key, string $token): bool => $memcached->get($key) === $token && $memcached->delete($key),
        );
    }

    public static function mysql(\PDO $pdo): Closure
    {
        return function (string $key, Closure $body, ?float $ttl, ?float $wait) use ($pdo): mixed {
            $name = $pdo->quote($key);
            $wait ??= Cycle::AN_HOUR;
            if (!$pdo->query("SELECT GET_LOCK($name, $wait)")->fetchColumn()) {
                return Cycle::REFUSED;
            }
            $body();
            return (bool) $pdo->query("SELECT RELEASE_LOCK($name)")->fetchColumn();
        };
    }

    /** Any $wait but 0 blocks for ever. */
    public static function postgres(\PDO $pdo): Closure
    {
        $lock = $pdo->prepare('SELECT true FROM pg_advisory_lock(?)');
        $try = $pdo->prepare('SELECT pg_try_advisory_lock(?)');
        $unlock = $pdo->prepare('SELECT pg_advisory_unlock(?)');
        return function (string $key, Closure $body, ?float $ttl, ?float $wait) use ($lock, $try, $unlock): mixed {
            $take = $wait === 0.0 ? $try : $lock;
            $id = [crc32($key)];
            if (!($take->execute($id) && $take->fetchColumn())) {
                return Cycle::REFUSED;
            }
            $body();
            return $unlock->execute($id) && $unlock->fetchColumn();
        };
    }

    /**
     * A cycle that tries again every millisecond.
     *
     * @param Closure(string, string, int): bool $take given the key, a token and the lease in milliseconds
     * @param Closure(string, string): bool $drop
     */
    public static function polling(Closure $take, Closure $drop): Closure
    {
        return function (string $key, Closure $body, ?float $ttl, ?float $wait) use ($take, $drop): mixed {
            $token = bin2hex(random_bytes(16));
            $end = Clock::now() + ($wait ?? Cycle::AN_HOUR);
            while (!$take($key, $token, (int) (($ttl ?? Cycle::TTL) * 1000))) {
                if (Clock::now() >= $end) {
                    return Cycle::REFUSED;
                }
                usleep(1000);
            }
            $body();
            return $drop($key, $token);
        };
    }

    public static function deleteIfMine(\Redis $redis, string $key, string $token): bool
    {
        static $sha;
        $deleted = $redis->evalSha($sha ??= sha1(self::DELETE_IF_MINE), [$key, $token], 1);
        return ($deleted === false ? $redis->eval(self::DELETE_IF_MINE, [$key, $token], 1) : $deleted) === 1;
    }
}
