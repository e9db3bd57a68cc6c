--TEST--
A killed session is a lost lock, and a grant that died with its session is no grant
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Expect, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

foreach (SessionLocks::each() as $sql) {
    [$asked, $released] = [$sql->backend->lock('a'), $sql->backend->lock('b')];
    $asked->lock();
    $released->lock();
    $sql->database->killSessions();
    Expect::lost($released, $sql->name);
    Expect::false($asked->isHeld());
    Expect::same(0.0, $asked->remaining());
    Expect::false($asked->unlock());

    $holder = $asked;
    $holder->lock();
    $paused = $sql->backend->remoteLock('a');
    $paused->begin('lock');
    $sql->awaitWaiters(1);
    $paused->process->freeze();
    $holder->unlock();
    $sql->awaitWaiters(0);
    Expect::false($holder->tryLock(), 'the paused waiter has the grant');
    $sql->database->killSessions();
    Expect::true($holder->tryLock());
    $paused->process->thaw();
    $sql->awaitWaiters(1);
    Expect::true($paused->peer->staysBusy(0.1), $sql->name);
    Expect::true($holder->unlock());
    Expect::true($paused->result());
}
echo "done\n";
?>
--EXPECT--
done
