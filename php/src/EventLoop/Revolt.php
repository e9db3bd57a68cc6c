<?php

declare(strict_types=1);

namespace DistLock\EventLoop;

use Revolt\EventLoop;
use Revolt\EventLoop\Driver;
use Revolt\EventLoop\FiberLocal;

/** Lets Revolt's loop, which AMPHP 3 runs on, go on while a Fiber waits for a lock. */
final class Revolt
{
    /** @var ?FiberLocal<RevoltTask> */
    private static ?FiberLocal $task = null;

    /** Also suspends the Fibers that the program starts itself, and the main script before the loop has run. */
    public static function install(): void
    {
        \DistLock\suspendWith(self::wait(...), static function (): bool {
            self::runsCaller();
            return true;
        });
    }

    /** @internal The extension asks this as it takes a lock, which is the time to note the task that takes it. */
    public static function runsCaller(): bool
    {
        if (!class_exists(EventLoop::class, autoload: false)) {
            return false;
        }
        $fiber = \Fiber::getCurrent();
        if ($fiber === null) {
            return EventLoop::getDriver()->isRunning();
        }
        $start = (new \ReflectionFiber($fiber))->getCallable();
        if (!$start instanceof \Closure || !(new \ReflectionFunction($start))->getClosureThis() instanceof Driver) {
            return false;
        }
        self::$task ??= new FiberLocal(static fn () => new RevoltTask(\WeakReference::create(\Fiber::getCurrent())));
        self::$task->get();
        return true;
    }

    /**
     * @internal
     * @param resource $stream
     */
    public static function wait(mixed $stream, float $seconds): void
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
