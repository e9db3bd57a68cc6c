<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds, Statistics};
use DistLock\Bench\Contender\Catalog;

/** From the holder's call of unlock to a lone waiter's entry. */
final class Handoff implements Scenario
{
    public function run(Deployment $deployment, Rounds $rounds): array
    {
        $contenders = Catalog::forHandOver($deployment);
        return $rounds->play($contenders, 3, self::measure(...), fn (array $played): array => [
            ...Statistics::latencies($played),
            'overlaps' => count(array_filter(array_merge(...$played), fn (float $time): bool => $time < 0)),
        ]);
    }

    /** @return list<float> milliseconds */
    private static function measure(\Closure $contender, int $round): array
    {
        // Every contender gets the same hold times. They span the longest pause between attempts, 250 ms.
        mt_srand($round);
        $holds = fn (): array => array_map(fn (): float => mt_rand(10_000, 260_000) / 1e6, range(1, 10));
        $duets = array_map(fn (): Duet => new Duet($contender, $holds()), range(1, 4));
        $waits = array_merge(...array_map(fn (Duet $duet): array => $duet->join(), $duets));
        return array_map(fn (array $wait): float => $wait['handoff'] * 1e3, $waits);
    }
}
