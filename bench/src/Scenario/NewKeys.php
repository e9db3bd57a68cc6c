<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds};
use DistLock\Bench\Contender\{Bare, Cycle, Ours};
use DistLock\Harness\Cleanup;

/** A new key for each cycle, as with order numbers, alone and beside many other files. */
final class NewKeys implements Scenario
{
    public function run(Deployment $deployment, Rounds $rounds): array
    {
        $contenders = [
            'bare' => Bare::flock(self::directory(0)),
            'distlock' => Ours::local(self::directory(0), memory: false),
            'distlock-10000' => Ours::local(self::directory(10_000), memory: false),
            'distlock-100000' => Ours::local(self::directory(100_000), memory: false),
        ];
        $time = fn (\Closure $cycle): float => Loop::time(function () use ($cycle): \Closure {
            [$key, $number, $body] = [Cycle::freshKey(), 0, Cycle::nothing(...)];
            return function (int $cycles) use ($cycle, $key, &$number, $body): void {
                while ($cycles-- > 0) {
                    Cycle::run($cycle, $key . $number++, $body);
                }
            };
        });
        return $rounds->play($contenders, 5, $time, Loop::summarize(...));
    }

    /** On the file system of the default lock directory, since making a file is most of the cost. */
    private static function directory(int $otherFiles): string
    {
        mkdir($dir = '/dev/shm/distlock-bench-' . Cycle::freshKey());
        Cleanup::add(function () use ($dir): void {
            array_map(unlink(...), glob("$dir/*", GLOB_NOSORT));
            rmdir($dir);
        });
        for ($number = 0; $number < $otherFiles; $number++) {
            touch("$dir/other-$number");
        }
        return $dir;
    }
}
