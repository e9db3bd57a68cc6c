<?php

declare(strict_types=1);

namespace DistLock\Bench\Scenario;

use DistLock\Bench\{Child, Deployment, Rounds, Statistics};
use DistLock\Bench\Contender\Cycle;
use DistLock\Harness\Clock;

/** Local waiters that each take the lock once and then end, as cron jobs do. */
final class Exits implements Scenario
{
    public function run(Deployment $deployment, Rounds $rounds): array
    {
        $cases = [];
        foreach (['distlock' => false, 'distlock-memory' => true] as $name => $memory) {
            $cases += ["$name-50" => [$memory, 50], "$name-500" => [$memory, 500]];
        }
        return $rounds->play(
            $cases,
            3,
            fn (array $case): array => self::drain("$deployment->dir/distlock", ...$case),
            fn (array $played): array => [
                'attempts' => Statistics::median(array_column($played, 0)),
                'ms/waiter' => Statistics::median(array_column($played, 1)),
            ],
        );
    }

    /** @return array{float, float} for each waiter, the attempts and the milliseconds */
    private static function drain(string $dir, bool $memory, int $waiters): array
    {
        // Attempts at the retry interval would count how long it takes to start the processes.
        $lock = new \CacheLock(Cycle::freshKey(), $dir, $memory, retryInterval: 60);
        $lock->lock();
        $children = array_map(fn (): Child => new Child(function () use ($lock): array {
            \DistLock\listen(function (\DistLock\Event $event) use (&$attempts): void {
                $attempts = $event->attempts;
            });
            return [$lock->synchronized(fn (): float => Clock::now()), $attempts];
        }), range(1, $waiters));
        Clock::until(fn (): bool => $lock->holder()->waiters === $waiters, 'all to wait');
        $start = Clock::now();
        $lock->unlock();
        $results = array_map(fn (Child $child): array => $child->join(), $children);
        return [
            array_sum(array_column($results, 1)) / $waiters,
            1e3 * (max(array_column($results, 0)) - $start) / $waiters,
        ];
    }
}
