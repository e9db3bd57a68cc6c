<?php

declare(strict_types=1);

// The class may come from a second copy of the package, as in a tool that bundles its own.
if (!class_exists(DistLock\Lock::class, autoload: false)) {
    require __DIR__ . '/stubs/distlock.php';
}
