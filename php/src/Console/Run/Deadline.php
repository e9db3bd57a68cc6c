<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

/** When a job gets TERM and when it gets KILL, unless a later deadline replaces this one. INF means never. */
final class Deadline
{
    public function __construct(public readonly float $termAt, public readonly float $killAt)
    {
    }

    /** Seconds on the monotonic clock, which all processes share. */
    public static function now(): float
    {
        return hrtime(true) / 1e9;
    }
}
