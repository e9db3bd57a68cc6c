<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Child, Statistics};
use DistLock\Harness\Clock;

/** Times loops that are too tight for a Cycle's closures. */
final class Loop
{
    private const WINDOW = 0.2;

    private const BATCH = 200;

    /**
     * @param \Closure(): \Closure(int): void $prepare returns what runs that many cycles
     * @return float microseconds for each cycle, in a process of its own
     */
    public static function time(\Closure $prepare): float
    {
        return (new Child(function () use ($prepare): float {
            $loop = $prepare();
            $loop(self::BATCH);
            $start = Clock::now();
            for ($cycles = 0; ($elapsed = Clock::now() - $start) < self::WINDOW; $cycles += self::BATCH) {
                $loop(self::BATCH);
            }
            return 1e6 * $elapsed / $cycles;
        }))->join();
    }

    /**
     * @param list<float> $times
     * @return array<string, float>
     */
    public static function summarize(array $times): array
    {
        return [
            'µs/cycle' => Statistics::median($times),
            'fastest round' => min($times),
            'slowest round' => max($times),
        ];
    }
}
