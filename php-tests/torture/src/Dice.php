<?php

declare(strict_types=1);

namespace DistLock\Torture;

/** Draws from the process's seeded generator. */
final class Dice
{
    public static function between(float $low, float $high): float
    {
        return $low + ($high - $low) * mt_rand() / mt_getrandmax();
    }

    public static function oneIn(int $count): bool
    {
        return mt_rand(1, $count) === 1;
    }

    /**
     * @template T
     * @param array<T> $choices
     * @return T
     */
    public static function pick(array $choices): mixed
    {
        return array_values($choices)[mt_rand(0, count($choices) - 1)];
    }

    /**
     * @template T
     * @param array<T> $choices
     * @return list<T>
     */
    public static function some(array $choices, int $count): array
    {
        shuffle($choices);
        return array_slice($choices, 0, $count);
    }
}
