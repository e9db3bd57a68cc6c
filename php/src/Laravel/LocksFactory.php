<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Locks;
use DistLock\Testing\FakeLocks;
use Illuminate\Cache\DatabaseStore;
use Illuminate\Contracts\Cache\Store;
use Illuminate\Contracts\Foundation\Application;

/**
 * Makes the application's Locks, which are those of its cache store.
 *
 * @internal
 */
final class LocksFactory
{
    public static function create(Application $app): Locks
    {
        $config = $app->make('config');
        $name = $config->get('cache.default');
        $isOurs = $config->get("cache.stores.$name.driver") === 'distlock';
        return self::of($app->make('cache')->store($isOurs ? $name : 'distlock')->getStore(), $app);
    }

    public static function of(Store $store, Application $app): Locks
    {
        if ($store instanceof DistLockStore || $store instanceof RedisDistLockStore) {
            $locks = $store->locks();
            return $locks instanceof FakeLocks ? $locks : new StoreLocks($store);
        }
        // Processes that share a SQLite file share a machine, where lock files reach them all.
        if ($store instanceof DatabaseStore && $store->getConnection()->getDriverName() === 'sqlite') {
            $directory = $app->storagePath() . '/framework/cache/locks';
            return new Locks('file://' . str_replace('%2F', '/', rawurlencode($directory)), prefix: '');
        }
        throw new \InvalidArgumentException('distlock has no backend for this database; give its cache store a "url".');
    }
}
