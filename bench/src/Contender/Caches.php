<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use Illuminate\Cache\{RedisStore as LaravelStore, Repository};
use Illuminate\Redis\RedisManager;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\Store\RedisStore as SymfonyStore;

/** The ways to build a value once and keep it in Redis. Each makes a function of a key and the work. */
final class Caches
{
    public const PLAIN = 'GET and unserialize()';

    private const KEEP = 600;

    /** @return array<string, Closure(): Closure> */
    public static function on(int $port): array
    {
        $url = "redis://127.0.0.1:$port";
        return [
            'once()' => fn () => fn (string $key, Closure $work) => (new \RedisLock($key, $url))
                ->once($work, self::KEEP),
            'remember()' => fn () => self::byHand($port, fn ($key, $fetch, $build) => (new \RedisLock($key, $url))
                ->remember($fetch, $build)),
            'Laravel: lock()->block() around remember()' => fn () => self::laravel($port),
            'Symfony: acquire(true), then look again' => fn () => self::symfony($port),
            self::PLAIN => fn () => self::byHand($port, fn ($key, $fetch, $build) => $fetch() ?? $build()),
        ];
    }

    private static function byHand(int $port, Closure $guard): Closure
    {
        $redis = Clients::redis($port);
        return fn (string $key, Closure $work): mixed => $guard(
            $key,
            fn (): mixed => ($text = $redis->get("value:$key")) === false ? null : unserialize($text),
            function () use ($redis, $key, $work): mixed {
                $redis->setex("value:$key", self::KEEP, serialize($value = $work()));
                return $value;
            },
        );
    }

    private static function laravel(int $port): Closure
    {
        $manager = new RedisManager(null, 'phpredis', ['default' => ['host' => '127.0.0.1', 'port' => $port]]);
        $cache = new Repository(new LaravelStore($manager));
        return fn (string $key, Closure $work): mixed => $cache->get("value:$key")
            ?? $cache->lock($key, 30)
                ->block(Cycle::AN_HOUR, fn () => $cache->remember("value:$key", self::KEEP, $work));
    }

    private static function symfony(int $port): Closure
    {
        $factory = new LockFactory(new SymfonyStore(Clients::redis($port)));
        return self::byHand($port, function (string $key, Closure $fetch, Closure $build) use ($factory): mixed {
            if (($value = $fetch()) === null) {
                ($lock = $factory->createLock($key))->acquire(true);
                $value = $fetch() ?? $build();
                $lock->release();
            }
            return $value;
        });
    }
}
