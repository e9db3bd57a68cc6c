<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use DistLock\Lock;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\Store\RedisStore;
use Symfony\Component\Semaphore\SemaphoreFactory;
use Symfony\Component\Semaphore\Store\RedisStore as RedisSemaphoreStore;

/** The contenders that admit several holders, on Redis. They always wait with no limit. */
final class Sharing
{
    /** @return array<string, Closure> their cycles take a fifth argument: true to read, false to write */
    public static function readers(int $port): array
    {
        return [
            'symfony' => fn (): Closure => self::symfonyReaders(new LockFactory(new RedisStore(Clients::redis($port)))),
            'distlock' => fn (): Closure => self::ourReaders("redis://127.0.0.1:$port"),
        ];
    }

    /** @return array<string, Closure> */
    public static function permits(int $port, int $permits): array
    {
        $url = "redis://127.0.0.1:$port";
        return [
            // Symfony's Semaphore cannot wait. The first pause is the one that Symfony's Lock makes.
            'symfony' => fn (): Closure => self::symfonyPermits($port, $permits, 90_000, 110_000),
            'symfony-1ms' => fn (): Closure => self::symfonyPermits($port, $permits, 1000, 1000),
            'distlock' => fn (): Closure
                => Ours::cycle(fn (string $key): Lock => new \RedisLock($key, $url, permits: $permits)),
        ];
    }

    private static function ourReaders(string $url): Closure
    {
        return function (string $key, Closure $body, float $ttl, ?float $wait, bool $reads = false) use ($url): bool {
            $lock = new \RedisLock($key, $url);
            $reads ? $lock->lockShared() : $lock->lock();
            $body();
            return $lock->unlock();
        };
    }

    private static function symfonyReaders(LockFactory $locks): Closure
    {
        return function (string $key, Closure $body, float $ttl, ?float $wait, bool $reads = false) use ($locks): void {
            $lock = $locks->createLock($key, $ttl);
            $reads ? $lock->acquireRead(true) : $lock->acquire(true);
            $body();
            $lock->release();
        };
    }

    /** Pauses for $shortest to $longest microseconds between attempts. */
    private static function symfonyPermits(int $port, int $permits, int $shortest, int $longest): Closure
    {
        $factory = new SemaphoreFactory(new RedisSemaphoreStore(Clients::redis($port)));
        return function (string $key, Closure $body, float $ttl) use ($factory, $permits, $shortest, $longest): void {
            $semaphore = $factory->createSemaphore($key, $permits, 1, $ttl);
            while (!$semaphore->acquire()) {
                usleep(mt_rand($shortest, $longest));
            }
            $body();
            $semaphore->release();
        };
    }
}
