<?php

declare(strict_types=1);

namespace DistLock\Transaction;

/**
 * The end of a wait.
 *
 * @internal
 */
final class Deadline
{
    private readonly float $end;

    public function __construct(public readonly float $seconds)
    {
        $this->end = self::now() + $seconds;
    }

    public function left(): float
    {
        return max($this->end - self::now(), 0.0);
    }

    private static function now(): float
    {
        return (float) hrtime(true) / 1e9;
    }
}
