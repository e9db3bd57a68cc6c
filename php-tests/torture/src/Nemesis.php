<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\Clock;

/** Runs the lanes of faults. The seed fixes each lane's faults and their lengths, though not what they hit. */
final class Nemesis
{
    /** @var list<array{float, string}> when each fault began */
    public array $log = [];

    /** @var array<int, array<string, \Closure(): \Generator>> */
    private readonly array $lanes;

    /** @var array<int, array{due: float, fault: ?\Generator, draws: int, rest?: float}> */
    private array $state = [];

    /** @var list<int> */
    private readonly array $serverLanes;

    private readonly int $loneLane;

    /**
     * @param list<array<string, \Closure(): \Generator>> $ofWorkers
     * @param list<array<string, \Closure(): \Generator>> $ofServers
     * @param array<string, \Closure(): \Generator> $alone these run only while the lanes of the servers rest
     */
    public function __construct(array $ofWorkers, array $ofServers, array $alone, private readonly Settings $settings)
    {
        $isChosen = fn (string $name) => stripos($name, $settings->only) !== false;
        $chosen = fn (array $lane) => array_filter($lane, $isChosen, ARRAY_FILTER_USE_KEY);
        $this->lanes = array_filter(array_map($chosen, [...$ofWorkers, ...$ofServers, $alone]))
            ?: throw new \ValueError("--only matches no fault of $settings->backend");
        $this->loneLane = count($ofWorkers) + count($ofServers);
        $isOfServers = fn (int $lane) => $lane >= count($ofWorkers) && $lane < $this->loneLane;
        $this->serverLanes = array_values(array_filter(array_keys($this->lanes), $isOfServers));
        foreach (array_keys($this->lanes) as $lane) {
            $delay = $lane === $this->loneLane && $this->serverLanes ? Settings::SHORT_ROUND + 1 : $lane / 4;
            $this->state[$lane] = ['due' => Clock::now() + $delay, 'fault' => null, 'draws' => 0];
        }
    }

    public function step(): void
    {
        foreach ($this->state as $lane => ['due' => $due, 'fault' => $fault]) {
            if ($due <= Clock::now() && ($fault !== null || $this->mayBegin($lane))) {
                $this->advance($lane);
            }
        }
    }

    /** Cuts every fault short, except a wait for a server that must stay down. */
    public function repairAll(\Closure $meanwhile): void
    {
        foreach ($this->state as ['due' => $due, 'fault' => $fault]) {
            if ($fault !== null) {
                Clock::pass(min(max(0, $due - Clock::now()), Jobs::LEASE));
            }
            for (; $fault?->valid(); $fault->next()) {
                $meanwhile();
            }
        }
    }

    private function mayBegin(int $lane): bool
    {
        $lone = $this->state[$this->loneLane] ?? null;
        if ($lane === $this->loneLane) {
            return !array_filter($this->serverLanes, fn (int $other) => $this->state[$other]['fault'] !== null);
        }
        $isLonesTurn = $lone !== null && ($lone['fault'] !== null || $lone['due'] <= Clock::now());
        return !$isLonesTurn || !in_array($lane, $this->serverLanes, true);
    }

    private function advance(int $lane): void
    {
        $state = &$this->state[$lane];
        if ($state['fault'] === null) {
            mt_srand(crc32("{$this->settings->seed} $lane " . $state['draws']++));
            $name = Dice::pick(array_keys($this->lanes[$lane]));
            $this->log[] = [Clock::now(), $name];
            // With its grace period, a lone fault's rest outlasts the 8 s that Sentinel needs between failovers.
            $state['rest'] = $lane === $this->loneLane
                ? Dice::between(4, 6)
                : Dice::between(0.1, 0.6) * max(3, count($this->lanes));
            $state['fault'] = $this->lanes[$lane][$name]();
        } else {
            $state['fault']->next();
        }
        $state['fault'] = $state['fault']->valid() ? $state['fault'] : null;
        $state['due'] = Clock::now() + ($state['fault']?->current() ?? $state['rest']);
    }
}
