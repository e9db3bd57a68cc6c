<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

use Closure;
use Symfony\Component\Lock\{LockFactory, PersistingStoreInterface};
use Symfony\Component\Lock\Store\{CombinedStore, RedisStore};
use Symfony\Component\Lock\Strategy\ConsensusStrategy;

/** Symfony Lock has no limited wait: any $wait but 0 blocks for ever. */
final class Symfony
{
    public static function cycle(PersistingStoreInterface $store): Closure
    {
        $factory = new LockFactory($store);
        return function (string $key, Closure $body, ?float $ttl, ?float $wait) use ($factory): mixed {
            $lock = $ttl ? $factory->createLock($key, $ttl) : $factory->createLock($key);
            if (!$lock->acquire($wait !== 0.0)) {
                return Cycle::REFUSED;
            }
            $body();
            return $lock->release();
        };
    }

    /** @param list<\Redis> $nodes */
    public static function redlock(array $nodes): Closure
    {
        $stores = array_map(fn (\Redis $redis): RedisStore => new RedisStore($redis), $nodes);
        return self::cycle(new CombinedStore($stores, new ConsensusStrategy()));
    }
}
