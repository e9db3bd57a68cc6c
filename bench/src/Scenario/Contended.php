<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds, Statistics};
use DistLock\Bench\Contender\{Catalog, Sharing};

/** A crowd on one key. */
final class Contended implements Scenario
{
    /** @param float $delay seconds that a proxy adds in each direction */
    public function __construct(private readonly Crowd $crowd, private readonly float $delay = 0.0)
    {
    }

    public function run(Deployment $deployment, Rounds $rounds): array
    {
        $this->proveDetector($deployment);
        $deployment = $this->delay > 0 ? $deployment->delayed($this->delay) : $deployment;
        $contenders = match (true) {
            $this->crowd->readShare > 0 => Sharing::readers($deployment->ports[0]),
            $this->crowd->permits > 1 => Sharing::permits($deployment->ports[0], $this->crowd->permits),
            default => Catalog::of($deployment),
        };
        return $rounds->play(
            $contenders,
            3,
            fn (\Closure $contender): array => (new Scramble($deployment, $this->crowd))->run($contender),
            self::summarize(...),
        );
    }

    /**
     * @param list<array<string, mixed>> $played
     * @return array<string, mixed>
     */
    public static function summarize(array $played): array
    {
        $figures = [];
        foreach (array_keys($played[0]) as $name) {
            $values = array_column($played, $name);
            $figures[$name] = match ($name) {
                'overlaps', 'errors' => array_sum($values),
                'waits ms' => array_merge(...$values),
                default => Statistics::median($values),
            };
        }
        $rates = array_map(round(...), array_column($played, 'sections/s'));
        return $figures + ['sections/s by round' => implode(' ', $rates)];
    }

    private function proveDetector(Deployment $deployment): void
    {
        $noLock = fn (): \Closure => fn (string $key, \Closure $body): mixed => $body();
        $crowd = new Crowd(4 * $this->crowd->permits, 0.0, $this->crowd->readShare, $this->crowd->permits);
        if ((new Scramble($deployment, $crowd))->run($noLock, 0.05)['overlaps'] === 0) {
            throw new \LogicException('The overlap detector saw nothing wrong with no lock at all');
        }
    }
}
