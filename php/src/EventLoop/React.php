<?php

declare(strict_types=1);

namespace DistLock\EventLoop;

use React\EventLoop\Loop;
use React\Promise\Deferred;

use function React\Async\await;

/** Lets ReactPHP's loop go on while a function under async() waits for a lock. It needs react/async 4. */
final class React
{
    /** Also suspends the main script, and the Fibers that the program starts itself. */
    public static function install(): void
    {
        if (!function_exists('React\Async\async')) {
            throw new \LogicException('Waiting for locks under ReactPHP needs: composer require react/async:^4');
        }
        \DistLock\suspendWith(self::wait(...));
    }

    /** @internal Whether the caller is a function under async(). */
    public static function runsCaller(): bool
    {
        $fiber = function_exists('React\Async\async') ? \Fiber::getCurrent() : null;
        $start = $fiber === null ? null : (new \ReflectionFiber($fiber))->getCallable();
        $fileOf = static fn (\Closure|string $function) => (new \ReflectionFunction($function))->getFileName();
        return $start instanceof \Closure && $fileOf($start) === $fileOf('React\Async\async');
    }

    /**
     * @internal
     * @param resource $stream
     */
    public static function wait(mixed $stream, float $seconds): void
    {
        $woken = new Deferred(static fn () => throw new \RuntimeException('The wait for a lock was cancelled'));
        $resume = static fn () => $woken->resolve(null);
        Loop::addReadStream($stream, $resume);
        $timer = Loop::addTimer($seconds, $resume);
        try {
            await($woken->promise());
        } finally {
            Loop::removeReadStream($stream);
            Loop::cancelTimer($timer);
        }
    }
}
