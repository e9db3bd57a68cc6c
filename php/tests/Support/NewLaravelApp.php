<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

use DistLock\Harness\TempDir;
use DistLock\Laravel\DistLockServiceProvider;
use Illuminate\Foundation\Application;
use Illuminate\Foundation\Bootstrap;

/** An application on disk that Laravel's own bootstrappers start, with the cache settings of a new one. */
final class NewLaravelApp
{
    /**
     * @param string $store CACHE_STORE
     * @param array<string, mixed> $connection the default database
     */
    public static function boot(string $store, array $connection = ['driver' => 'sqlite']): Application
    {
        $dir = TempDir::create();
        array_map(fn ($name) => mkdir("$dir/$name", recursive: true), ['bootstrap/cache', 'config', 'vendor/composer']);
        touch("$dir/database.sqlite");
        file_put_contents("$dir/.env", "CACHE_STORE=$store\n");
        $package = json_decode(file_get_contents(__DIR__ . '/../../composer.json'), true);
        file_put_contents("$dir/vendor/composer/installed.json", json_encode(['packages' => [$package]]));
        $providers = array_map(
            fn (string $name) => "Illuminate\\$name\\{$name}ServiceProvider",
            ['Bus', 'Cache', 'Database', 'Filesystem', 'Queue'],
        );
        $files = [
            'app' => ['env' => 'testing', 'providers' => $providers, 'aliases' => []],
            'cache' => ['prefix' => 'shop-cache-', 'stores' => [
                'array' => ['driver' => 'array'],
                'database' => ['driver' => 'database', 'table' => 'cache', 'lock_connection' => null],
            ]],
            'database' => [
                'default' => 'main',
                'connections' => ['main' => $connection + ['database' => "$dir/database.sqlite"]],
            ],
        ];
        foreach ($files as $name => $settings) {
            $default = $name === 'cache' ? " + ['default' => env('CACHE_STORE', 'database')]" : '';
            file_put_contents("$dir/config/$name.php", '<?php return ' . var_export($settings, true) . "$default;");
        }
        $app = new Application($dir);
        if (method_exists($app, 'dontMergeFrameworkConfiguration')) {
            // Debian leaves the framework's own config directory out.
            $app->dontMergeFrameworkConfiguration();
        }
        $app->bootstrapWith([
            Bootstrap\LoadEnvironmentVariables::class,
            Bootstrap\LoadConfiguration::class,
            Bootstrap\RegisterFacades::class,
            Bootstrap\RegisterProviders::class,
            Bootstrap\BootProviders::class,
        ]);
        unset($_ENV['CACHE_STORE'], $_SERVER['CACHE_STORE']);
        putenv('CACHE_STORE');
        $app->getProvider(DistLockServiceProvider::class) ?? throw new \AssertionError('No provider was discovered');
        return $app;
    }

    /** What a new application's migration does. */
    public static function migrate(Application $app): void
    {
        foreach (['cache' => 'value', 'cache_locks' => 'owner'] as $name => $column) {
            $table = $app['db']->getTablePrefix() . $name;
            $key = $app['db']->getQueryGrammar()->wrap('key');
            $app['db']->statement("CREATE TABLE $table ($key VARCHAR(190) PRIMARY KEY, $column TEXT, expiration INT)");
        }
    }
}
