<?php

declare(strict_types=1);

// Loads DistLock\Harness\*. It starts nothing and does not need the extension.
spl_autoload_register(static function (string $class): void {
    $namespace = 'DistLock\\Harness\\';
    $file = __DIR__ . '/' . strtr(substr($class, strlen($namespace)), '\\', '/') . '.php';
    if (str_starts_with($class, $namespace) && is_file($file)) {
        require $file;
    }
});

// A PHP without pcntl has no names for the signals, so scripts/test --all passes them in.
// phpcs:disable PSR1.Files.SideEffects
foreach (json_decode(getenv('DISTLOCK_SIGNALS') ?: '[]', true) as $signalName => $signalNumber) {
    defined($signalName) || define($signalName, $signalNumber);
}
