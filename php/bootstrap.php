<?php

declare(strict_types=1);

// PHP would never ask the autoloader for a class that exists, and the application would get ours in place of its own.
(static function (): void {
    $names = ['CacheLock', 'MemcacheLock', 'RedisLock', 'RedLock', 'MysqlLock', 'PostgresLock', 'EtcdLock'];
    $setting = get_cfg_var('distlock.global_names');
    foreach ($setting === false || $setting ? spl_autoload_functions() : [] as $loader) {
        $composer = is_array($loader) && $loader[0] instanceof Composer\Autoload\ClassLoader ? $loader[0] : null;
        foreach ($composer === null ? [] : array_filter($names, $composer->findFile(...)) as $name) {
            throw new LogicException(
                "This application has a class $name of its own, and distlock's would replace it. Set"
                . " distlock.global_names=0 in php.ini, and write DistLock\\$name for distlock's.",
            );
        }
    }
})();

// The class may come from a second copy of the package, as in a tool that bundles its own.
if (!class_exists(DistLock\Lock::class, autoload: false)) {
    require __DIR__ . '/stubs/distlock.php';
} elseif (extension_loaded('distlock')) {
    // Neither closure is called, and no class is loaded, in a request that runs no Fiber and no coroutine.
    DistLock\suspendWith(
        static fn (mixed $stream, float $seconds) => DistLock\EventLoop\Running::wait($stream, $seconds),
        static fn (): bool => DistLock\EventLoop\Running::canSuspend(),
        onceFibersRun: true,
    );
}
