<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Cache\CacheManager;
use Illuminate\Cache\Repository;
use Illuminate\Contracts\Container\Container;
use Illuminate\Support\ServiceProvider;

/** Adds the "distlock" cache driver, and a store of that name over the "redis" store. */
final class DistLockServiceProvider extends ServiceProvider
{
    public function register(): void
    {
        $config = $this->app->make('config');
        if (!$config->has('cache.stores.distlock')) {
            $config->set('cache.stores.distlock', ['driver' => 'distlock']);
        }
        (new OctaneScope())->subscribe($this->app->make('events'));
        $this->callAfterResolving('cache', function (CacheManager $cache): void {
            // Laravel binds this closure to the manager, so it cannot be static.
            $cache->extend('distlock', fn (Container $app, array $store): Repository => StoreFactory::create(
                $app->make('config'),
                $cache,
                $store,
            ));
        });
    }
}
