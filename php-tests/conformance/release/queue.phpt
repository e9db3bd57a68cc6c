--TEST--
Waiters of the release and of this build share one Redis queue, and wake each other
--ENV--
NEEDS=release lease wakeup
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Queue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$queue = Queue::of($backend, 'key');
foreach ($backend->besideRelease() as $order => [$one, $other]) {
    [$holder, $waiter] = [$one->remoteLock('key'), $other->remoteLock('key', retryInterval: 3600)];
    // Left alone, a waiter looks again after 0.5 s. A busy machine may need several rounds to show less.
    Clock::until(function () use ($holder, $waiter, $queue, $order): bool {
        $holder->lock();
        $queue->join($waiter);
        Expect::true($holder->unlock() && $waiter->result(), $order);
        Expect::false($holder->tryLock(), $order);
        Expect::true($waiter->unlock(), $order);
        return $waiter->waited() < 0.4;
    }, "a wake-up, $order");

    if (!$backend->has('order')) {
        continue;
    }
    $holder->lock();
    $waiters = array_map(fn ($side) => $side->remoteLock('key'), [$other, $one, $other, $other, $one, $one]);
    array_map($queue->join(...), $waiters);
    array_splice($waiters, 2, 1)[0]->process->kill();
    foreach ($waiters as $place => $next) {
        Expect::true($holder->unlock(), "$order, place $place");
        Expect::false($holder->tryLock(), "$order, a newcomer at place $place");
        Expect::true($next->result(), "$order, place $place");
        $holder = $next;
    }
    Expect::true($holder->unlock(), $order);
    $queue->await(0);
}
echo "done\n";
?>
--EXPECT--
done
