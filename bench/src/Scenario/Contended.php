<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Child, Deployment, Rounds, Statistics};
use DistLock\Bench\Contender\{Catalog, Sharing};

/** A crowd on one key. */
final class Contended implements Scenario
{
    /** In the usual window, each worker would have only its first turn or two. */
    private const ETCD_WINDOW = 6.0;

    /** @param float $delay seconds that a proxy adds in each direction */
    public function __construct(private readonly Crowd $crowd, private readonly float $delay = 0.0)
    {
    }

    public function run(Deployment $deployment, Rounds $rounds): array
    {
        $this->proveDetector($deployment);
        $deployment = $this->delayed($deployment);
        $contenders = $this->contenders($deployment);
        if ($deployment->backend !== 'etcd') {
            $round = fn (\Closure $contender): array => (new Scramble($deployment, $this->crowd))->run($contender);
            return $rounds->play($contenders, 3, $round, self::summarize(...));
        }
        // A round ends by killing its waiters, and that can deadlock etcd's Lock service until a restart.
        $onNewCluster = function (string $name): array {
            $new = $this->delayed(Deployment::start('etcd'));
            return (new Scramble($new, $this->crowd))->run($this->contenders($new)[$name], self::ETCD_WINDOW);
        };
        $names = array_keys($contenders);
        return $rounds->play(
            array_combine($names, $names),
            3,
            fn (string $name): array => (new Child(fn (): array => $onNewCluster($name)))->join(),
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

    private function delayed(Deployment $deployment): Deployment
    {
        return $this->delay > 0 ? $deployment->delayed($this->delay) : $deployment;
    }

    /** @return array<string, \Closure> */
    private function contenders(Deployment $deployment): array
    {
        return match (true) {
            $this->crowd->readShare > 0 => Sharing::readers($deployment->ports[0]),
            $this->crowd->permits > 1 => Sharing::permits($deployment->ports[0], $this->crowd->permits),
            default => Catalog::forHandOver($deployment),
        };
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
