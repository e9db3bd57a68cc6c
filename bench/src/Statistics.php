<?php

declare(strict_types=1);

namespace DistLock\Bench;

final class Statistics
{
    /**
     * By nearest rank. Null if there are no values.
     *
     * @param array<int|float|null> $values
     */
    public static function percentile(array $values, float $percent): int|float|null
    {
        sort($values);
        return $values[max(0, (int) ceil($percent / 100 * count($values)) - 1)] ?? null;
    }

    /** @param array<int|float|null> $values */
    public static function median(array $values): int|float|null
    {
        return self::percentile($values, 50);
    }

    /**
     * Jain's fairness index: 1 if all counts are equal, 1/n if one has everything.
     *
     * @param array<int> $counts
     */
    public static function jain(array $counts): float
    {
        $squares = array_sum(array_map(fn (int $count): int => $count ** 2, $counts));
        return array_sum($counts) ** 2 / (count($counts) * max(1, $squares));
    }

    /**
     * @param list<list<float>> $rounds times in milliseconds, which are pooled
     * @return array<string, int|float>
     */
    public static function latencies(array $rounds): array
    {
        $all = array_merge(...$rounds);
        return [
            'p50 ms' => self::median($all),
            'p99 ms' => self::percentile($all, 99),
            'max ms' => max($all),
            'samples' => count($all),
        ];
    }
}
