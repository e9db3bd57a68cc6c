<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Child, Deployment, Rounds, Statistics, Traffic};
use DistLock\Bench\Contender\{Catalog, Cycle, Floor};
use DistLock\Harness\Clock;

/** One process that locks and unlocks as fast as it can. */
final class Uncontended implements Scenario
{
    private const WINDOW = 0.3;

    /** Cycles between looks at the clock, which costs a good part of the fastest cycle. */
    private const BATCH = 16;

    public function run(Deployment $deployment, Rounds $rounds): array
    {
        return self::race($deployment, $rounds, ['floor' => Floor::contender($deployment)] + Catalog::of($deployment));
    }

    /**
     * @param array<string, \Closure> $contenders
     * @return array<string, array<string, mixed>>
     */
    public static function race(Deployment $deployment, Rounds $rounds, array $contenders): array
    {
        return $rounds->play(
            $contenders,
            9,
            fn (\Closure $contender): array => (new Child(fn (): array => self::spin($deployment, $contender)))->join(),
            fn (array $played): array => [
                'cycles/s' => $rate = Statistics::median(array_column($played, 0)),
                'slowest round' => min(array_column($played, 0)),
                'fastest round' => max(array_column($played, 0)),
                'µs/cycle' => 1e6 / $rate,
                'requests/cycle' => Statistics::median(array_column($played, 1)),
            ],
        );
    }

    /** @return array{float, ?float} cycles per second, and requests per cycle */
    private static function spin(Deployment $deployment, \Closure $contender): array
    {
        [$cycle, $key, $body] = [Cycle::warmed($contender), Cycle::freshKey(), Cycle::nothing(...)];
        $before = Traffic::of($deployment);
        $start = Clock::now();
        for ($cycles = 0; ($elapsed = Clock::now() - $start) < self::WINDOW; $cycles += self::BATCH) {
            for ($left = self::BATCH; $left > 0; $left--) {
                $result = $cycle($key, $body, Cycle::TTL, null);
                $result === true || $result === null || Cycle::check($result);
            }
        }
        $requests = Traffic::of($deployment)?->requestsSince($before, $cycles);
        // Rounding drops the few requests that read the counters.
        return [$cycles / $elapsed, $requests === null ? null : round($requests, 1)];
    }
}
