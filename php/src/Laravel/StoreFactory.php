<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Support\LockSource;
use Illuminate\Cache\CacheManager;
use Illuminate\Cache\RedisStore;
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
    ): DistLockStore {
        // Laravel 11 and later put the store's own name under "store", so that name is taken.
        $name = $settings['cache'] ?? 'redis';
        $wrapped = $config->get("cache.stores.$name");
        if (($wrapped['driver'] ?? null) === 'distlock') {
            throw new \InvalidArgumentException("A distlock store cannot wrap [$name], which is a distlock store.");
        }
        $values = $cache->store($name)->getStore();
        $redis = $values instanceof RedisStore
            ? new RedisSettings($config->get('database.redis'), $wrapped, $values)
            : null;
        $url = ($settings['url'] ?? null) ?: $redis?->url()
            ?? throw new \InvalidArgumentException("A distlock store needs a \"url\", since [$name] is not on Redis.");
        $source = new LockSource($url, isset($settings['table']) ? ['table' => $settings['table']] : []);
        $class = method_exists($values, 'tags') ? TaggableDistLockStore::class : DistLockStore::class;
        return new $class($values, $source, $settings['prefix'] ?? null, $redis?->prefix() ?? '');
    }
}
