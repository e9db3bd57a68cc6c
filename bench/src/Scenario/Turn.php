<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

/** One worker's pass through the lock. A time that has not come is 0. */
final class Turn
{
    public function __construct(
        public readonly int $worker,
        public readonly bool $reads,
        public readonly float $asked,
        public readonly float $entered,
        public readonly float $left,
        public readonly float $released,
    ) {
    }

    /**
     * Counts the sections that began while the lock should have kept them out.
     *
     * @param list<self> $turns
     */
    public static function overlaps(array $turns, int $permits): int
    {
        $sections = array_filter($turns, fn (self $turn): bool => $turn->left > 0);
        usort($sections, fn (self $a, self $b): int => $a->entered <=> $b->entered);
        [$overlaps, $inside] = [0, []];
        foreach ($sections as $section) {
            $inside = array_filter($inside, fn (self $other): bool => $other->left > $section->entered);
            $rivals = array_filter($inside, fn (self $other): bool => !($other->reads && $section->reads));
            $overlaps += (int) (count($rivals) >= $permits);
            $inside[] = $section;
        }
        return $overlaps;
    }
}
