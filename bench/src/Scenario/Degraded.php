<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Child, Deployment, Rounds, Statistics};
use DistLock\Bench\Contender\{Catalog, Cycle, Floor};
use DistLock\Harness\{Clock, Server};

/** The time of an uncontended cycle when nodes are far away or frozen. */
final class Degraded implements Scenario
{
    private const WINDOW = 1.2;

    private const MOST_CYCLES = 200;

    /**
     * @param float $delay seconds added in each direction
     * @param int $frozen how many nodes stop once the client has connected
     */
    public function __construct(private readonly float $delay = 0.0, private readonly int $frozen = 0)
    {
    }

    public function run(Deployment $deployment, Rounds $rounds): array
    {
        $view = $this->delay > 0 ? $deployment->delayed($this->delay) : $deployment;
        $frozen = array_slice($deployment->servers, 0, $this->frozen);
        $contenders = ($frozen ? [] : ['floor' => Floor::contender($view)]) + Catalog::of($view);
        return $rounds->play($contenders, 3, function (\Closure $contender) use ($frozen): array {
            try {
                return (new Child(fn (): array => self::measure($contender, $frozen)))->join();
            } finally {
                array_map(fn (Server $server) => $server->thaw(), $frozen);
                Clock::pass(0.05);
            }
        }, Statistics::latencies(...));
    }

    /**
     * @param list<Server> $frozen
     * @return list<float> milliseconds
     */
    private static function measure(\Closure $contender, array $frozen): array
    {
        [$cycle, $key, $times] = [Cycle::warmed($contender), Cycle::freshKey(), []];
        // Server::freeze() works only in the server's parent.
        array_map(fn (Server $server): bool => posix_kill($server->pid(), SIGSTOP), $frozen);
        $end = Clock::now() + self::WINDOW;
        while (($start = Clock::now()) < $end && count($times) < self::MOST_CYCLES) {
            Cycle::run($cycle, $key, Cycle::nothing(...));
            $times[] = (Clock::now() - $start) * 1e3;
        }
        return $times;
    }
}
