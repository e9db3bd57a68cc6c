<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds};

/** A cycle of the shared-memory lock, beside the least that an object of an extension and two calls can cost. */
final class Overhead implements Scenario
{
    public function run(Deployment $deployment, Rounds $rounds): array
    {
        $dir = "$deployment->dir/distlock";
        $loops = [
            'object' => function (int $cycles): void {
                while ($cycles-- > 0) {
                    $array = new \SplFixedArray(1);
                    $array->getSize();
                    $array->count();
                }
            },
            'distlock-memory' => function (int $cycles) use ($dir): void {
                while ($cycles-- > 0) {
                    $lock = new \CacheLock('order:123456', $dir, true);
                    $lock->lock();
                    $lock->unlock();
                }
            },
        ];
        $time = fn (\Closure $loop): float => Loop::time(fn (): \Closure => $loop);
        return $rounds->play($loops, 9, $time, Loop::summarize(...));
    }
}
