<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds, Statistics};
use DistLock\Bench\Contender\Catalog;

/** The share of one core that a lone waiter uses. */
final class Waiting implements Scenario
{
    /** The first wait is not counted: it loads classes and opens connections. */
    private const HOLDS = [0.05, 1.0];

    public function run(Deployment $deployment, Rounds $rounds): array
    {
        return $rounds->play(
            Catalog::of($deployment),
            3,
            fn (\Closure $contender): array => (new Duet($contender, self::HOLDS))->join()[1],
            fn (array $played): array => [
                'CPU %' => Statistics::median(
                    array_map(fn (array $wait): float => 100 * $wait['cpu'] / $wait['waited'], $played),
                ),
                'overlaps' => count(array_filter($played, fn (array $wait): bool => $wait['handoff'] < 0)),
            ],
        );
    }
}
