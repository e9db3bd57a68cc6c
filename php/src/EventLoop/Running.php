<?php

declare(strict_types=1);

namespace DistLock\EventLoop;

/**
 * The set-up that the package makes by itself: a wait suspends on whichever loop runs the caller.
 *
 * Anywhere else it blocks. Suspending a Fiber that the program drives itself would hand control to code that
 * does not expect it.
 *
 * @internal
 */
final class Running
{
    public static function canSuspend(): bool
    {
        return self::loop() !== null;
    }

    /** @param resource $stream */
    public static function wait(mixed $stream, float $seconds): void
    {
        $loop = self::loop();
        if ($loop !== null) {
            $loop::wait($stream, $seconds);
        }
    }

    /** @return class-string<Revolt|React|Swoole>|null */
    private static function loop(): ?string
    {
        return match (true) {
            Revolt::runsCaller() => Revolt::class,
            React::runsCaller() => React::class,
            Swoole::runsCaller() => Swoole::class,
            default => null,
        };
    }
}
