<?php

declare(strict_types=1);

set_include_path(get_include_path() . PATH_SEPARATOR . '/usr/share/php');

require __DIR__ . '/../php-tests/support/bootstrap.php';
require __DIR__ . '/../php/autoload.php';
require 'Illuminate/Cache/autoload.php';
require 'Malkusch/Lock/autoload.php';

spl_autoload_register(static function (string $class): void {
    $namespace = 'DistLock\\Bench\\';
    if (str_starts_with($class, $namespace)) {
        require __DIR__ . '/src/' . strtr(substr($class, strlen($namespace)), '\\', '/') . '.php';
    }
});

// Slow to compile, so it is done once here and not in each worker.
class_exists(Illuminate\Support\Carbon::class);

// A normal exit stops the servers and the workers.
pcntl_async_signals(true);
foreach ([SIGINT, SIGTERM] as $signal) {
    pcntl_signal($signal, static fn () => exit(128 + $signal), false);
}
