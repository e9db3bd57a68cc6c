--TEST--
A waiter on a hot key whose link stalls for 1.5 s as its turn comes never shares the lock
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, PeerContext, RedisQueue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start('redis');
$proxied = $backend->proxied();
[$link, $queue] = [$proxied->proxies[0], RedisQueue::of($backend, 'key')];
[$lock, $waiter] = [$backend->lock('key'), $proxied->remoteLock('key', retryInterval: 3600)];
$waiter->peer->run(function (PeerContext $context): void {
    for ($hold = 0; $hold < 20; $hold++) {
        $context->lock->synchronized(fn () => null);
    }
});
$lock->lock();
$queue->join($waiter);

$link->holdRequests();
$stallEnds = Clock::now() + 1.5;
$lock->unlock();
// Either the waiter is inside or this process gets in, but never both.
$isInside = $lock->lock($stallEnds - Clock::now());
$waiterIsInside = !$waiter->peer->staysBusy(max(0.05, $stallEnds - Clock::now()));
Expect::false($isInside && $waiterIsInside, 'two holders');

$link->heal();
Expect::true(!$isInside || $lock->unlock());
Expect::true($waiter->result() && $waiter->unlock(), 'the waiter still gets its turn');
echo "done\n";
?>
--EXPECT--
done
