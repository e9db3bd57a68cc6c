<?php

declare(strict_types=1);

// Loads DistLock\Harness\* from the folders beside this file. It starts nothing and does not need the extension.
spl_autoload_register(static function (string $class): void {
    $namespace = 'DistLock\\Harness\\';
    $file = substr($class, strlen($namespace)) . '.php';
    foreach (str_starts_with($class, $namespace) ? scandir(__DIR__) : [] as $folder) {
        if (is_file(__DIR__ . "/$folder/$file")) {
            require __DIR__ . "/$folder/$file";
        }
    }
});

// A PHP without pcntl has no names for the signals, so scripts/test --all passes them in.
// phpcs:disable PSR1.Files.SideEffects
foreach (json_decode(getenv('DISTLOCK_SIGNALS') ?: '[]', true) as $signalName => $signalNumber) {
    defined($signalName) || define($signalName, $signalNumber);
}
