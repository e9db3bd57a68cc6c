<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Support\LockSource;
use Illuminate\Cache\CacheManager;
use Illuminate\Cache\RedisStore;
use Illuminate\Cache\Repository;
use Illuminate\Contracts\Cache\Store;
use Illuminate\Contracts\Config\Repository as Config;

/**
 * Reads an entry of cache.stores.
 *
 * @internal
 */
final class StoreFactory
{
    /** @param array<string, mixed> $settings */
    public static function create(
        Config $config,
        CacheManager $cache,
        #[\SensitiveParameter] array $settings,
    ): Repository {
        // Laravel 11 and later put the store's own name under "store", so that name is taken.
        $name = $settings['cache'] ?? 'redis';
        if ($config->get("cache.stores.$name.driver") === 'distlock') {
            throw new \InvalidArgumentException("A distlock store cannot wrap [$name], which is a distlock store.");
        }
        $wrapped = $cache->store($name);
        $store = self::wrap($wrapped, $name, $config, $settings);
        // A copy has all that Laravel keeps beside a store: its name, its events and its default TTL.
        $repository = clone $wrapped;
        $hasEvents = $settings['events'] ?? true;
        (function () use ($store, $hasEvents): void {
            $this->store = $store;
            $this->events = $hasEvents ? $this->events : null;
        })->call($repository);
        return $repository;
    }

    /** @param array<string, mixed> $settings */
    private static function wrap(
        Repository $wrapped,
        string $name,
        Config $config,
        #[\SensitiveParameter] array $settings,
    ): Store {
        $values = $wrapped->getStore();
        $prefix = $settings['prefix'] ?? null;
        $options = isset($settings['table']) ? ['table' => $settings['table']] : [];
        $limits = ['maxWaiters' => self::maxWaiters($settings['max_waiters'] ?? null)];
        $source = empty($settings['url']) ? null : new LockSource($settings['url'], $options + $limits);
        if ($values instanceof RedisStore && ($source !== null || $options === [])) {
            $redis = new RedisSettings($config->get('database.redis'));
            return new RedisDistLockStore($values, $redis, $source, $prefix, $limits);
        }
        $source ??= throw new \InvalidArgumentException(
            'A distlock store needs a "url", since ' . ($options ? 'it has a "table".' : "[$name] is not on Redis."),
        );
        $class = method_exists($values, 'tags') ? TaggableDistLockStore::class : DistLockStore::class;
        return new $class($values, $source, $prefix, repository: $wrapped);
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
