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

    /** The package does this by itself. Call it to undo another suspendWith(). */
    public static function install(): void
    {
        self::vendor() ?? throw new \LogicException('Neither the swoole nor the openswoole extension is loaded');
        \DistLock\suspendWith(self::wait(...), self::runsCaller(...));
    }

    /** @internal */
    public static function runsCaller(): bool
    {
        $vendor = self::vendor();
        return $vendor !== null && "$vendor\\Coroutine"::getCid() > 0;
    }

    /**
     * System::waitEvent() would resume the coroutine twice if the stream and the timeout came in one tick.
     *
     * @internal
     * @param resource $stream
     */
    public static function wait(mixed $stream, float $seconds): void
    {
        $vendor = self::vendor();
        $events = "$vendor\\Event";
        $channel = new ("$vendor\\Coroutine\\Channel")(1);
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

    /** The namespace of the extension's classes. */
    private static function vendor(): ?string
    {
        return match (true) {
            class_exists('Swoole\Coroutine', autoload: false) => 'Swoole',
            class_exists('OpenSwoole\Coroutine', autoload: false) => 'OpenSwoole',
            default => null,
        };
    }
}
