<?php

declare(strict_types=1);

namespace DistLock\EventLoop;

use Revolt\EventLoop;

/** Lets Revolt's loop, which AMPHP 3 runs on, go on while a Fiber waits for a lock. */
final class Revolt
{
    public static function install(): void
    {
        \DistLock\suspendWith(self::wait(...));
    }

    /** @param resource $stream */
    private static function wait(mixed $stream, float $seconds): void
    {
        $suspension = EventLoop::getSuspension();
        $callbacks = [];
        // Both may be due in one tick, and a suspension can be resumed only once.
        $resume = static function () use ($suspension, &$callbacks): void {
            array_map(EventLoop::cancel(...), $callbacks);
            $suspension->resume();
        };
        $callbacks = [EventLoop::onReadable($stream, $resume), EventLoop::delay($seconds, $resume)];
        try {
            $suspension->suspend();
        } finally {
            array_map(EventLoop::cancel(...), $callbacks);
        }
    }
}
