<?php

declare(strict_types=1);

namespace DistLock\EventLoop;

/** Lets the other coroutines of Swoole or OpenSwoole run while one waits for a lock. */
final class Swoole
{
    /** Swoole's timers count whole milliseconds, and it takes 0 for no limit. */
    private const SHORTEST_WAIT = 0.001;

    /** A channel's errCode after Coroutine::cancel(). */
    private const CANCELLED = -3;

    /** @param 'Swoole'|'OpenSwoole' $vendor the namespace of the extension's classes */
    private function __construct(private readonly string $vendor)
    {
    }

    public static function install(): void
    {
        $vendor = match (true) {
            extension_loaded('swoole') => 'Swoole',
            extension_loaded('openswoole') => 'OpenSwoole',
            default => throw new \LogicException('Neither the swoole nor the openswoole extension is loaded'),
        };
        $isInCoroutine = static fn (): bool => "$vendor\\Coroutine"::getCid() > 0;
        \DistLock\suspendWith((new self($vendor))->wait(...), when: $isInCoroutine);
    }

    /**
     * System::waitEvent() would resume the coroutine twice if the stream and the timeout came in one tick.
     *
     * @param resource $stream
     */
    private function wait(mixed $stream, float $seconds): void
    {
        // One of PHP's own Fibers outside any coroutine, which Swoole cannot suspend. Returning early makes it poll.
        if ("$this->vendor\\Coroutine"::getCid() <= 0) {
            usleep((int) (self::SHORTEST_WAIT * 1e6));
            return;
        }
        $events = "$this->vendor\\Event";
        $channel = new ("$this->vendor\\Coroutine\\Channel")(1);
        // Unlike a push, closing works on a server that runs its callbacks outside coroutines.
        $events::add($stream, static fn () => $channel->close());
        try {
            $channel->pop(max($seconds, self::SHORTEST_WAIT));
        } finally {
            $events::del($stream);
        }
        if ($channel->errCode === self::CANCELLED) {
            throw new \RuntimeException('The wait for a lock was cancelled');
        }
    }
}
