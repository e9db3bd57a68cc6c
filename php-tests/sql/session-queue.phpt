--TEST--
Waiters block in the server, and keep their order across the engine's attempts
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

foreach (SessionLocks::each() as $sql) {
    $holder = $sql->backend->lock('key');
    $holder->lock();
    $waiters = [];
    foreach ([[], [1000.5], [], [INF]] as $arguments) {
        $waiters[] = $waiter = $sql->backend->remoteLock('key', retryInterval: 0.01);
        $waiter->begin('lock', ...$arguments);
        $sql->awaitWaiters(count($waiters));
    }
    Clock::pass(0.5);
    Expect::true($holder->unlock());
    foreach ($waiters as $index => $waiter) {
        Expect::true($waiter->result(), "$sql->name, waiter $index");
        Expect::between(2, INF, $waiter->attempts());
        Expect::false($holder->tryLock());
        Expect::true($waiter->unlock());
    }

    [$proxied, $proxy] = $sql->proxied();
    $waiter = $proxied->remoteLock('key', retryInterval: 0.01);
    $holder->lock();
    $waiter->begin('lock');
    $sql->awaitWaiters(1);
    $requests = $proxy->counts()['requests'];
    Clock::pass(0.5);
    Expect::same($requests, $proxy->counts()['requests'], "$sql->name does not poll");
    $holder->unlock();
    Expect::true($waiter->result());
}
echo "done\n";
?>
--EXPECT--
done
