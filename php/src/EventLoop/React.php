<?php

declare(strict_types=1);

namespace DistLock\EventLoop;

use React\EventLoop\Loop;
use React\Promise\Deferred;

use function React\Async\await;

/** Lets ReactPHP's loop go on while a function under async() waits for a lock. It needs react/async 4. */
final class React
{
    public static function install(): void
    {
        if (!function_exists('React\Async\async')) {
            throw new \LogicException('Waiting for locks under ReactPHP needs: composer require react/async:^4');
        }
        \DistLock\suspendWith(self::wait(...));
    }

    /** @param resource $stream */
    private static function wait(mixed $stream, float $seconds): void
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
