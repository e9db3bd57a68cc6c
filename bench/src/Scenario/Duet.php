<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\Child;
use DistLock\Bench\Contender\Cycle;
use DistLock\Harness\Clock;

/** A holder and a lone waiter on a key of their own. The waiter asks once the holder is inside. */
final class Duet
{
    private readonly Child $holder;

    private readonly Child $waiter;

    /** @param list<float> $holds how long the holder stays inside, each time */
    public function __construct(\Closure $contender, array $holds)
    {
        $key = Cycle::freshKey();
        [$toWaiter, $toHolder] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        // Each keeps only its own end, and so notices the other's death.
        $this->holder = new Child(function () use ($contender, $key, $holds, $toWaiter, $toHolder): array {
            fclose($toHolder);
            return self::hold(Cycle::warmed($contender), $key, $holds, $toWaiter);
        });
        fclose($toWaiter);
        $this->waiter = new Child(
            fn (): array => self::wait(Cycle::warmed($contender), $key, count($holds), $toHolder),
        );
        fclose($toHolder);
    }

    /** @return list<array{handoff: float, waited: float, cpu: float}> in seconds, for each hold */
    public function join(): array
    {
        return array_map(
            fn (float $unlocked, array $wait): array => ['handoff' => $wait['entered'] - $unlocked] + $wait,
            $this->holder->join(),
            $this->waiter->join(),
        );
    }

    /**
     * @param list<float> $holds
     * @param resource $toWaiter
     * @return list<float> when each unlock began
     */
    private static function hold(\Closure $cycle, string $key, array $holds, mixed $toWaiter): array
    {
        $unlocked = [];
        foreach ($holds as $seconds) {
            fread($toWaiter, 1) ?: throw new \RuntimeException('the waiter failed');
            Cycle::run($cycle, $key, function () use ($toWaiter, $seconds, &$unlocked): void {
                fwrite($toWaiter, '.');
                Clock::pass($seconds);
                $unlocked[] = Clock::now();
            });
        }
        return $unlocked;
    }

    /**
     * @param resource $toHolder
     * @return list<array{entered: float, waited: float, cpu: float}>
     */
    private static function wait(\Closure $cycle, string $key, int $times, mixed $toHolder): array
    {
        $waits = [];
        while (count($waits) < $times) {
            (fwrite($toHolder, '.') && fread($toHolder, 1)) || throw new \RuntimeException('the holder failed');
            [$cpu, $asked] = [self::cpuTime(), Clock::now()];
            Cycle::run($cycle, $key, function () use (&$waits, $asked, $cpu): void {
                $entered = Clock::now();
                $waits[] = ['entered' => $entered, 'waited' => $entered - $asked, 'cpu' => self::cpuTime() - $cpu];
            });
        }
        return $waits;
    }

    /** User and system time of all threads. */
    private static function cpuTime(): float
    {
        $usage = getrusage();
        return $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']
            + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e6;
    }
}
