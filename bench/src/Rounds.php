<?php

declare(strict_types=1);

namespace DistLock\Bench;

/** Lets contenders take turns, so that a slow spell of the machine falls on all of them. */
final class Rounds
{
    /** @param ?list<string> $only the contenders that take part; null for all */
    public function __construct(private readonly ?array $only)
    {
    }

    /**
     * Each round starts one contender later. A round that throws is an error of that contender.
     *
     * @param array<string, mixed> $contenders
     * @param \Closure(mixed, int): mixed $measure one round of one contender
     * @param \Closure(list<mixed>): array<string, mixed> $summarize one contender's rounds
     * @return array<string, array<string, mixed>> figures by contender
     */
    public function play(array $contenders, int $rounds, \Closure $measure, \Closure $summarize): array
    {
        $names = array_keys($contenders);
        foreach (array_diff($this->only ?? [], $names) as $unknown) {
            throw new \InvalidArgumentException("No contender \"$unknown\"; there are " . implode(', ', $names));
        }
        $names = array_values(array_intersect($names, $this->only ?? $names));
        $results = array_fill_keys($names, []);
        for ($round = 0; $round < $rounds; $round++) {
            foreach ($names as $name) {
                try {
                    $results[$name][] = $measure($contenders[$name], $round);
                } catch (\RuntimeException $error) {
                    fwrite(STDERR, "$name: {$error->getMessage()}\n");
                }
            }
            $names[] = array_shift($names);
        }
        return array_map(function (array $played) use ($rounds, $summarize): array {
            $figures = $played ? $summarize($played) : [];
            $figures['errors'] = ($figures['errors'] ?? 0) + $rounds - count($played);
            return $figures;
        }, $results);
    }
}
