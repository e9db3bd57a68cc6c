<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds, Statistics};
use DistLock\Harness\Process;

/** The memory that loading the extension adds to a PHP that takes no lock. */
final class Footprint implements Scenario
{
    public function run(Deployment $deployment, Rounds $rounds): array
    {
        return $rounds->play(
            ['distlock' => getenv('DISTLOCK_EXTENSION') ?: 'distlock'],
            9,
            fn (string $extension): int => self::privateKib('-d', "extension=$extension") - self::privateKib(),
            fn (array $played): array => ['added KiB' => Statistics::median($played)],
        );
    }

    /** The heap, the stacks and the written pages of libraries: all that another process could not share. */
    private static function privateKib(string ...$options): int
    {
        [, $output] = Process::run([PHP_BINARY, '-n', ...$options, '-r', 'readfile("/proc/self/smaps_rollup");']);
        if (str_contains($output, 'Warning') || !preg_match('/^Anonymous:\s+(\d+) kB/m', $output, $match)) {
            throw new \RuntimeException($output);
        }
        return (int) $match[1];
    }
}
