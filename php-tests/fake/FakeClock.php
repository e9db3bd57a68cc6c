<?php

declare(strict_types=1);

namespace DistLock\Harness\Fake;

/** Takes the place of Clock, with the time of the test's first fake. */
final class FakeClock
{
    public static function now(): float
    {
        return FakeBackend::$started[0]->now();
    }

    public static function scaled(float $seconds): float
    {
        return $seconds;
    }

    public static function patience(): float
    {
        return 45.0;
    }

    public static function pass(float $seconds): void
    {
        FakeBackend::$started[0]->advance($seconds);
    }

    public static function until(callable $condition, string $what, ?float $within = null): mixed
    {
        for ($deadline = self::now() + ($within ?? self::patience()); !$value = $condition(); self::pass(0.01)) {
            self::now() <= $deadline || throw new \RuntimeException("Waited in vain for: $what");
        }
        return $value;
    }

    public static function measure(callable $work): float
    {
        $start = self::now();
        $work();
        return round(self::now() - $start, 6);
    }
}
