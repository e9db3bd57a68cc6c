<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

use DistLock\Harness\Peer;
use DistLock\Lock;

/** Two processes, each with a task that holds a key and a task that waits for the other's. A wait that blocks hangs. */
final class Crossing
{
    /**
     * @param array{Peer, Peer} $peers
     * @param \Closure $runTasks takes the two tasks and runs them on a loop; each is given a function that yields
     * @return list<bool> whether each got the other's key
     */
    public static function run(array $peers, string $url, string $key, \Closure $runTasks): array
    {
        foreach ($peers as $index => $peer) {
            [$own, $other] = ["$key-$index", "$key-" . (1 - $index)];
            $peer->begin(function ($peer) use ($url, $own, $other, $runTasks) {
                $isTaken = $bothHold = $isWaiting = false;
                $hold = function ($yield) use ($peer, $url, $own, &$bothHold, &$isWaiting) {
                    ($lock = Lock::for($own, $url))->lock();
                    $peer->tell();
                    for ($bothHold = $peer->hear(); !$isWaiting;) {
                        $yield();
                    }
                    $lock->unlock();
                };
                $runTasks($hold, function ($yield) use ($url, $other, &$isTaken, &$bothHold, &$isWaiting) {
                    while (!$bothHold) {
                        $yield();
                    }
                    $isWaiting = true;
                    $isTaken = Lock::for($other, $url)->synchronized(fn () => true);
                });
                return $isTaken;
            });
            $peer->hear();
        }
        array_map(fn (Peer $peer) => $peer->tell(true), $peers);
        return array_map(fn (Peer $peer) => $peer->result(), $peers);
    }
}
