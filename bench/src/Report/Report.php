<?php

declare(strict_types=1);

namespace DistLock\Bench\Report;

use DistLock\Bench\Contender\Catalog;

/** The results of one invocation. */
final class Report
{
    /** @var array<string, array<string, array<string, mixed>>> figures by "scenario backend" and contender */
    private array $results = [];

    /** @var list<array<string, mixed>> */
    private array $verdicts = [];

    /** @var array<string, string> */
    private array $versions;

    public function __construct()
    {
        $this->versions = Versions::ofClients();
    }

    /**
     * @param array<string, array<string, mixed>> $results figures by contender
     * @param array<string, string> $versions of the servers
     */
    public function add(string $run, array $results, array $versions): void
    {
        $this->results[$run] = $results;
        $this->versions += $versions;
        foreach (Targets::all()[$run] ?? [] as $row) {
            if (!array_diff($row->contenders(), array_keys($results))) {
                $this->verdicts[] = ['scenario' => $run] + $row->judge($results);
            }
        }
    }

    /** Whether one of our contenders had an overlap or an error. */
    public function hasOurFaults(): bool
    {
        foreach ($this->results as $results) {
            foreach ($results as $name => $figures) {
                if (Catalog::isOurs($name) && Row::faults($figures)) {
                    return true;
                }
            }
        }
        return false;
    }

    /** @param bool $detailed begin with every figure of every contender */
    public function markdown(bool $detailed): string
    {
        $sections = [];
        foreach ($detailed ? $this->results : [] as $results) {
            $named = fn (string $name, array $figures): array => ['contender' => $name] + $figures;
            $sections[] = Markdown::table(array_map($named, array_keys($results), $results));
        }
        if ($this->verdicts) {
            $sections[] = Markdown::summary($this->verdicts);
        }
        $item = fn (string $name, string $version): string => "- $name: $version\n";
        $sections[] = implode(array_map($item, array_keys($this->versions), $this->versions));
        return implode("\n", $sections);
    }

    /** @return array<string, mixed> */
    public function toArray(): array
    {
        return ['summary' => $this->verdicts, 'versions' => $this->versions, 'results' => $this->results];
    }
}
