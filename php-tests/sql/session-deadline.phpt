--TEST--
A wait that runs out or is interrupted has left the server's queue when it returns
--ENV--
NEEDS=mysql postgres pcntl
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, Peer, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

foreach (SessionLocks::each() as $sql) {
    $backend = $sql->backend;
    $holder = $backend->remoteLock('key');
    $holder->lock();
    $lock = $backend->lock('key');
    $bystander = $backend->lock('other');
    $bystander->lock();
    foreach ([0.0004, 0.02, 0.2, 0.4, 1.4] as $wait) {
        $took = Clock::measure(fn () => Expect::false($lock->lock($wait)));
        Expect::between($wait, $wait + Clock::scaled(0.5), $took, $sql->name);
        Expect::same(0, $sql->waiters(), "$sql->name after $wait s");
    }
    Expect::true($bystander->unlock());

    $peer = new Peer();
    $peer->begin(function ($context) use ($backend) {
        pcntl_async_signals(true);
        pcntl_signal(SIGUSR1, fn () => throw new DomainException('enough'));
        $context->lock = $backend->lock('key');
        $context->lock->lock();
    });
    $sql->awaitWaiters(1);
    $peer->process->signal(SIGUSR1);
    Expect::throws(DomainException::class, $peer->result(...), 'enough');
    Expect::same(0, $sql->waiters(), "$sql->name after a signal");
    $holder->unlock();
    Expect::true($lock->tryLock());
    $lock->unlock();
}
echo "done\n";
?>
--EXPECT--
done
