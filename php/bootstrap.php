<?php

declare(strict_types=1);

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
