<?php

declare(strict_types=1);

namespace DistLock\Bench\Report;

/** One line of the summary: one of our figures, what it is compared with, and its target. */
final class Row
{
    private const HIGHER_IS_BETTER = ['cycles/s', 'sections/s', 'jain'];

    /**
     * A target is met at its value or on the better side of it.
     *
     * @param list<string> $peers the ratio is to the best of them
     * @param ?float $ratio a target for the ratio
     * @param ?float $limit a target for our figure itself
     * @param bool $isHeadline whether the short run of --headline has it
     */
    public function __construct(
        private readonly string $figure,
        private readonly array $peers = [],
        private readonly ?float $ratio = null,
        private readonly ?float $limit = null,
        private readonly string $ours = 'distlock',
        public readonly bool $isHeadline = false,
    ) {
    }

    /** @return list<string> */
    public function contenders(): array
    {
        return [$this->ours, ...$this->peers];
    }

    /**
     * @param array<string, array<string, mixed>> $results figures by contender
     * @return array<string, mixed>
     */
    public function judge(array $results): array
    {
        $figureOf = fn (string $name): int|float|null => $results[$name][$this->figure] ?? null;
        $rises = in_array($this->figure, self::HIGHER_IS_BETTER, true);
        $ours = $figureOf($this->ours);
        $peers = array_combine($this->peers, array_map($figureOf, $this->peers));
        // The best of only some peers would flatter us.
        $best = $peers && !in_array(null, $peers, true) ? ($rises ? max($peers) : min($peers)) : null;
        $ratio = $ours !== null && $best ? (float) $ours / $best : null;
        $target = $this->ratio ?? $this->limit;
        $judged = $this->ratio === null ? $ours : $ratio;
        $isReached = $judged !== null && ($rises ? $judged >= $target : $judged <= $target);
        $involved = array_intersect_key($results, array_flip($this->contenders()));
        $faults = array_filter(array_map(self::faults(...), $involved));
        return [
            'figure' => $this->figure,
            'contender' => $this->ours,
            'ours' => $ours,
            'peers' => $peers,
            'ratio' => $ratio,
            'target' => $target === null ? null : ($rises ? '≥ ' : '≤ ') . $target . ($this->ratio ? '×' : ''),
            'met' => $target === null ? null : $isReached && !isset($faults[$this->ours]),
            'faults' => $faults,
        ];
    }

    /**
     * @param array<string, mixed> $figures of one contender
     * @return array<string, int> its overlaps and errors, if it had any
     */
    public static function faults(array $figures): array
    {
        return array_filter(array_intersect_key($figures, ['overlaps' => 0, 'errors' => 0]));
    }
}
