<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Support\BuildGuard;
use DistLock\Support\LockSource;
use DistLock\Testing\FakeLocks;
use Illuminate\Cache\CacheManager;
use Illuminate\Cache\DatabaseStore;
use Illuminate\Cache\RedisStore;
use Illuminate\Cache\Repository;
use Illuminate\Contracts\Cache\Store;
use Illuminate\Contracts\Container\Container;
use PHPUnit\Framework\TestCase;

/**
 * Reads an entry of cache.stores.
 *
 * @internal
 */
final class StoreFactory
{
    /** How long Laravel's database store keeps a lock that is given no seconds. */
    private const DATABASE_LOCK_TIMEOUT = 86400;

    /** @param array<string, mixed> $settings */
    public static function create(
        Container $app,
        CacheManager $cache,
        #[\SensitiveParameter] array $settings,
    ): Repository {
        // Laravel 11 and later put the store's own name under "store", so that name is taken.
        $name = $settings['cache'] ?? 'redis';
        if ($app->make('config')->get("cache.stores.$name.driver") === 'distlock') {
            throw new \InvalidArgumentException("A distlock store cannot wrap [$name], which is a distlock store.");
        }
        $wrapped = $cache->store($name);
        $store = self::wrap($wrapped, $name, $app, $settings);
        // A copy has all that Laravel keeps beside a store: its name, its events and its default TTL.
        $repository = clone $wrapped;
        $hasEvents = $settings['events'] ?? true;
        (function () use ($store, $hasEvents): void {
            $this->store = $store;
            $this->events = $hasEvents ? $this->events : null;
        })->call($repository);
        $buildsOnce = filter_var($settings['build_once'] ?? false, FILTER_VALIDATE_BOOL, FILTER_NULL_ON_FAILURE)
            ?? throw new \InvalidArgumentException('The "build_once" of a distlock store must be true or false.');
        return $buildsOnce
            ? BuildOnceRepository::from($repository, new BuildGuard(LocksFactory::of($store, $app)))
            : $repository;
    }

    /** @param array<string, mixed> $settings */
    private static function wrap(
        Repository $wrapped,
        string $name,
        Container $app,
        #[\SensitiveParameter] array $settings,
    ): Store {
        $values = $wrapped->getStore();
        $config = $app->make('config');
        [$url, $prefix] = [$settings['url'] ?? null, $settings['prefix'] ?? null];
        $options = isset($settings['table']) ? ['table' => $settings['table']] : [];
        $limits = ['maxWaiters' => self::maxWaiters($settings['max_waiters'] ?? null)];
        if (empty($url) && $values instanceof DatabaseStore) {
            $longest = (float) ($config->get("cache.stores.$name.lock_timeout") ?? self::DATABASE_LOCK_TIMEOUT);
            $store = new DatabaseDistLockStore($values, $app->make('db'), $prefix, $options + $limits, $longest);
            // Laravel's own locks work on any database.
            return $store->hasBackend() ? $store : $values;
        }
        if (FakeLocks::isNamedBy($url ?? '')) {
            self::refuseOutsideTests($app);
            // A test names a lock as the application does.
            [$url, $prefix] = [$app->make(FakeLocks::class), ''];
        }
        $source = empty($url) ? null : new LockSource($url, $options + $limits);
        if ($values instanceof RedisStore && ($source !== null || $options === [])) {
            $redis = RedisSettings::of($values->getRedis(), $config->get('database.redis'));
            return new RedisDistLockStore($values, $redis, $source, $prefix, $limits);
        }
        $source ??= throw new \InvalidArgumentException(
            'A distlock store needs a "url", since '
            . ($options ? 'it has a "table".' : "[$name] is neither on Redis nor in a database."),
        );
        $class = method_exists($values, 'tags') ? TaggableDistLockStore::class : DistLockStore::class;
        return new $class($values, $source, $prefix, $wrapped);
    }

    /** A container's own APP_ENV often overrides that of phpunit.xml. */
    private static function refuseOutsideTests(Container $app): void
    {
        $environment = $app->bound('env') ? $app->make('env') : 'production';
        if ($environment !== 'testing' && ($environment === 'production' || !class_exists(TestCase::class, false))) {
            throw new \InvalidArgumentException(
                "distlock's fake keeps no other process out, so it is only for tests, and APP_ENV is [$environment]."
                . ' Set CACHE_STORE to "distlock" or "distlock-database", or APP_ENV to "testing".',
            );
        }
    }

    /** env() gives a string, which is empty for a variable with no value. */
    private static function maxWaiters(mixed $setting): ?int
    {
        if ($setting === null || $setting === '') {
            return null;
        }
        $rules = ['options' => ['min_range' => 0], 'flags' => FILTER_NULL_ON_FAILURE];
        return filter_var($setting, FILTER_VALIDATE_INT, $rules)
            ?? throw new \InvalidArgumentException('The "max_waiters" of a distlock store must be 0 or more.');
    }
}
