--TEST--
Fibers that wait for many keys block few sessions, and never another Fiber's
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Clock, EventLoop, Expect, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

foreach (SessionLocks::each('mysql', 'postgres') as $sql) {
    [$backend, $proxy] = $sql->proxied();
    $direct = $sql->backend;
    $rival = $direct->remoteLock('unused')->peer;
    $rival->run(function ($context) use ($direct) {
        $context->all = new DistLock\MultiLock(...array_map(fn ($index) => $direct->lock("key $index"), range(1, 40)));
        $context->all->lock();
    });
    $loop = new EventLoop();
    $held = $backend->lock('held');
    $held->lock();
    $wait = fn ($index) => $loop->spawn(fn () => $backend->lock("key $index")->synchronized(fn () => $index));
    $fibers = array_map($wait, range(1, 40));
    $loop->runUntil(fn () => $sql->waiters() >= 7, 'waits in the server');
    $loop->sleep(0.2);
    $waiters = $sql->waiters();
    Expect::true($held->isHeld() && $held->unlock());
    Expect::between($waiters, 8, $sql->waiters(), 'the release cancelled no wait');
    $rival->run(fn ($context) => $context->all->unlock());
    $loop->run();
    Expect::same(range(1, 40), array_map(fn (Fiber $fiber) => $fiber->getReturn(), $fibers));
    // The proxy may not yet have seen the end of a waiter's brief login.
    Clock::until(fn () => $proxy->counts()['open'] <= 12, "few sessions on $sql->name", Clock::scaled(1));
}
echo "done\n";
?>
--EXPECT--
done
