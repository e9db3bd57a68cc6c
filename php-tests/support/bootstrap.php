<?php

declare(strict_types=1);

// Loads DistLock\Testing\*. It starts nothing and does not need the extension.
spl_autoload_register(static function (string $class): void {
    $namespace = 'DistLock\\Testing\\';
    $file = __DIR__ . '/' . strtr(substr($class, strlen($namespace)), '\\', '/') . '.php';
    if (str_starts_with($class, $namespace) && is_file($file)) {
        require $file;
    }
});
