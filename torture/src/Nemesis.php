<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\Clock;

/** Runs the lanes of faults. The seed fixes each lane's faults and their lengths, though not what they hit. */
final class Nemesis
{
    /** @var list<array{float, string}> when each fault began */
    public array $log = [];

    /** @var array<int, array{due: float, fault: ?\Generator, draws: int, rest?: float}> */
    private array $state = [];

    /** @param list<array<string, \Closure(): \Generator>> $lanes */
    public function __construct(private readonly array $lanes, private readonly int $seed)
    {
        foreach (array_keys($lanes) as $lane) {
            $this->state[$lane] = ['due' => Clock::now() + $lane / 4, 'fault' => null, 'draws' => 0];
        }
    }

    public function step(): void
    {
        foreach ($this->state as $lane => ['due' => $due]) {
            if ($due <= Clock::now()) {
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

    private function advance(int $lane): void
    {
        $state = &$this->state[$lane];
        if ($state['fault'] === null) {
            mt_srand(crc32("$this->seed $lane " . $state['draws']++));
            $name = Dice::pick(array_keys($this->lanes[$lane]));
            $this->log[] = [Clock::now(), $name];
            $state['rest'] = Dice::between(0.1, 0.6) * max(3, count($this->lanes));
            $state['fault'] = $this->lanes[$lane][$name]();
        } else {
            $state['fault']->next();
        }
        $state['fault'] = $state['fault']->valid() ? $state['fault'] : null;
        $state['due'] = Clock::now() + ($state['fault']?->current() ?? $state['rest']);
    }
}
