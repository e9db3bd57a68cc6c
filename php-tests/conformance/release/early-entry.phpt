--TEST--
After short holds too, the release and this build understand each other's wake-ups
--ENV--
NEEDS=release lease wakeup
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisQueue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$queue = RedisQueue::of($backend, 'key');
foreach ($backend->besideRelease() as $order => [$one, $other]) {
    [$holder, $waiter] = [$one->remoteLock('key'), $other->remoteLock('key', retryInterval: 3600)];
    // Each round is a short hold. Left alone, a waiter looks again after 0.5 s.
    $woken = 0;
    Clock::until(function () use ($holder, $waiter, $queue, $order, &$woken): bool {
        $holder->lock();
        $queue->join($waiter, 'synchronized', 'is_object');
        Expect::true($holder->unlock(), $order);
        $waiter->result();
        return ($woken += (int) ($waiter->waited() < 0.4)) === 4;
    }, "wake-ups, $order");
    Expect::true($backend->canLock('key', Clock::patience()), $order);
}
echo "done\n";
?>
--EXPECT--
done
