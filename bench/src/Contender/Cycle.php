<?php

declare(strict_types=1);

namespace DistLock\Bench\Contender;

/**
 * A contender is a closure that connects, after the fork, and returns a cycle:
 *
 *     $cycle(string $key, Closure $body, ?float $ttl, ?float $wait): mixed
 *
 * A cycle makes a new lock object, locks, runs $body and unlocks. It returns what unlock returned, or REFUSED.
 * A null $ttl is the library's default. $wait is null for no limit, and 0 to try once.
 */
final class Cycle
{
    public const REFUSED = 'refused';

    /** The lease in every timed scenario. It is also distlock's default. */
    public const TTL = 30.0;

    /** "No limit", for libraries that need a number. */
    public const AN_HOUR = 3600;

    /** One blocking cycle that has to succeed. */
    public static function run(\Closure $cycle, string $key, \Closure $body): void
    {
        self::check($cycle($key, $body, self::TTL, null));
    }

    public static function check(mixed $result): void
    {
        if ($result === self::REFUSED || $result === false) {
            throw new \RuntimeException($result ? 'lock failed' : 'unlock failed');
        }
    }

    /** Connects and runs one cycle, so that neither that nor class loading is timed. */
    public static function warmed(\Closure $contender): \Closure
    {
        $cycle = $contender();
        self::run($cycle, self::freshKey(), self::nothing(...));
        return $cycle;
    }

    public static function freshKey(): string
    {
        return 'k' . bin2hex(random_bytes(6));
    }

    public static function nothing(): void
    {
    }
}
