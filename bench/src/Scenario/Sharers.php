<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds};
use DistLock\Bench\Contender\Cycle;

/** A cycle of a local reader or permit, while few or many others hold the key. */
final class Sharers implements Scenario
{
    public function run(Deployment $deployment, Rounds $rounds): array
    {
        $cases = [];
        foreach (['distlock' => false, 'distlock-memory' => true] as $name => $memory) {
            foreach (['readers', 'permits'] as $kind) {
                foreach ([10, 100, 500] as $others) {
                    $cases["$name-$kind-$others"] = fn (): \Closure
                        => self::loop("$deployment->dir/distlock", $memory, $kind === 'readers', $others);
                }
            }
        }
        return $rounds->play($cases, 3, fn (\Closure $case): float => Loop::time($case), Loop::summarize(...));
    }

    /** A semaphore has just one permit left, which is its worst case. */
    private static function loop(string $dir, bool $memory, bool $reads, int $others): \Closure
    {
        $key = Cycle::freshKey();
        $take = function () use ($key, $dir, $memory, $reads, $others): \CacheLock {
            $lock = new \CacheLock($key, $dir, $memory, permits: $reads ? 1 : $others + 1);
            Cycle::check($reads ? $lock->lockShared() : $lock->lock());
            return $lock;
        };
        $held = array_map($take, range(1, $others));
        return function (int $cycles) use ($take, $held): void {
            while ($cycles-- > 0) {
                $take()->unlock();
            }
        };
    }
}
