<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

use Illuminate\Cache\CacheServiceProvider;
use Illuminate\Config\Repository;
use Illuminate\Foundation\Application;
use Illuminate\Redis\RedisServiceProvider;

final class LaravelApp
{
    /** What create() puts before a lock's name. */
    public const PREFIX = 'shop_database_shop_cache:';

    /**
     * A new application's Redis settings, with CACHE_DRIVER=distlock.
     *
     * @param array<string, mixed> $changes by dotted name
     */
    public static function create(int $redisPort, array $changes = []): Application
    {
        $server = ['url' => null, 'host' => '127.0.0.1', 'password' => null, 'port' => "$redisPort"];
        $config = new Repository([
            'cache' => [
                'default' => 'distlock',
                // Laravel 11 stopped adding the colon.
                'prefix' => (int) Application::VERSION < 11 ? 'shop_cache' : 'shop_cache:',
                'stores' => [
                    'array' => ['driver' => 'array'],
                    'redis' => ['driver' => 'redis', 'connection' => 'cache', 'lock_connection' => 'default'],
                ],
            ],
            'database' => ['redis' => [
                'client' => 'phpredis',
                'options' => ['cluster' => 'redis', 'prefix' => 'shop_database_'],
                'default' => $server + ['database' => '0'],
                'cache' => $server + ['database' => '1'],
            ]],
        ]);
        $config->set($changes);
        require_once 'Predis/autoload.php';
        $app = new Application();
        $app->instance('config', $config);
        $package = json_decode(file_get_contents(__DIR__ . '/../../composer.json'), true);
        $providers = [...$package['extra']['laravel']['providers'], CacheServiceProvider::class];
        array_map($app->register(...), [...$providers, RedisServiceProvider::class]);
        return $app;
    }
}
