<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Deployment, Rounds, Statistics};
use DistLock\Harness\Process;

/** The instructions of a warm cycle in all the client's threads, as callgrind counts them. Load hardly matters. */
final class Instructions implements Scenario
{
    private const WARM_UP = 200;

    private const CYCLES = 1000;

    public function run(Deployment $deployment, Rounds $rounds): array
    {
        // Starting PHP and connecting cost both runs the same.
        $perCycle = fn (string $extension): int => intdiv(
            self::count($deployment, $extension, self::WARM_UP + self::CYCLES)
                - self::count($deployment, $extension, self::WARM_UP),
            self::CYCLES,
        );
        return $rounds->play(
            ['distlock' => getenv('DISTLOCK_EXTENSION') ?: 'distlock'],
            1,
            $perCycle,
            fn (array $played): array => ['instructions/cycle' => Statistics::median($played)],
        );
    }

    private static function count(Deployment $deployment, string $extension, int $cycles): int
    {
        [$status, $output] = Process::run([
            ...['valgrind', '--tool=callgrind', "--callgrind-out-file=$deployment->dir/callgrind.out"],
            ...[PHP_BINARY, '-n', '-d', "extension=$extension", '-d', "distlock.path=$deployment->dir/distlock"],
            ...[dirname(__DIR__, 2) . '/programs/redis-cycles.php', $deployment->servers[0]->url(), "$cycles"],
        ]);
        return $status === 0 && preg_match('/ Collected : (\d+)$/m', $output, $match)
            ? (int) $match[1]
            : throw new \RuntimeException($output);
    }
}
