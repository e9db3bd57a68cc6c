<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Locks;
use DistLock\Testing\FakeLocks;
use Illuminate\Cache\CacheManager;
use Illuminate\Cache\Repository;
use Illuminate\Contracts\Container\Container;
use Illuminate\Support\Carbon;
use Illuminate\Support\ServiceProvider;

/** Adds the "distlock" cache driver, stores that use it, and the services Locks and FakeLocks. */
final class DistLockServiceProvider extends ServiceProvider
{
    /** Each is chosen by CACHE_STORE alone. An application's own store of the same name wins. */
    private const STORES = [
        'distlock' => [],
        'distlock-database' => ['cache' => 'database'],
        'distlock-fake' => ['cache' => 'array', 'url' => 'fake://'],
    ];

    public function register(): void
    {
        $config = $this->app->make('config');
        foreach (self::STORES as $name => $settings) {
            $isUsable = $settings === [] || $config->has("cache.stores.{$settings['cache']}");
            if ($isUsable && !$config->has("cache.stores.$name")) {
                $config->set("cache.stores.$name", ['driver' => 'distlock'] + $settings);
            }
        }
        // Carbon's time is what travel() moves.
        $this->app->singletonIf(FakeLocks::class, fn (): FakeLocks => new FakeLocks(Carbon::now(...), prefix: ''));
        $this->app->bindIf(Locks::class, LocksFactory::create(...));
        $events = $this->app->make('events');
        (new OctaneScope())->subscribe($events);
        Transactions::subscribe($events);
        JobTimeout::listen($events, static fn () => DistLockLock::releaseRunning());
        $this->app->extend('db.factory', static fn (object $factory) => new RecordingConnectionFactory($factory));
        $this->callAfterResolving('cache', function (CacheManager $cache): void {
            // Laravel binds this closure to the manager, so it cannot be static.
            $cache->extend('distlock', fn (Container $app, array $store): Repository => StoreFactory::create(
                $app,
                $cache,
                $store,
            ));
        });
    }
}
