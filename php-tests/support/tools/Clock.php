<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** Time and waiting, in seconds. */
final class Clock
{
    /** Monotonic, and comparable between the processes of one machine. */
    public static function now(): float
    {
        return hrtime(true) / 1e9;
    }

    /** Stretches a lease or a bound by DISTLOCK_SLOWDOWN, for valgrind and overloaded machines. */
    public static function scaled(float $seconds): float
    {
        return $seconds * (float) (getenv('DISTLOCK_SLOWDOWN') ?: 1);
    }

    /** How long to wait for something that must happen. Only a failure waits this long. */
    public static function patience(): float
    {
        return self::scaled(45);
    }

    /** Lets time pass, signals or not. For outliving a lease; wait for anything else with until(). */
    public static function pass(float $seconds): void
    {
        $end = self::now() + $seconds;
        while (($left = $end - self::now()) > 0) {
            usleep((int) ceil($left * 1e6));
        }
    }

    /** Polls until $condition gives a truthy value, and returns that. */
    public static function until(callable $condition, string $what, ?float $within = null): mixed
    {
        $within ??= self::patience();
        $deadline = self::now() + $within;
        for ($pause = 1000;; $pause = min(2 * $pause, 25000)) {
            $late = self::now() > $deadline;
            if ($value = $condition()) {
                return $value;
            }
            if ($late) {
                throw new \RuntimeException("Waited $within s in vain for: $what");
            }
            usleep($pause);
        }
    }

    public static function measure(callable $work): float
    {
        $start = self::now();
        $work();
        return self::now() - $start;
    }
}
