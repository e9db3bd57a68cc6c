--TEST--
An unanswered request neither ends the session's holds nor answers a later request
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, Expect, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

foreach (SessionLocks::each() as $sql) {
    [$backend, $proxy] = $sql->proxied();
    $backend = $backend->withOptions('timeout=' . Clock::scaled(1));
    $rival = $sql->backend->lock('taken');
    $rival->lock();
    $held = $backend->lock('held');
    $held->lock();

    $proxy->holdReplies();
    $late = $backend->lock('late');
    Expect::throws(BackendException::class, $late->tryLock(...), 'timed out');
    Expect::throws(BackendException::class, $held->isHeld(...), 'timed out');
    Clock::until(fn () => !$sql->backend->lock('late')->isLocked(), 'the release behind the attempt');
    $proxy->heal();

    $taken = $backend->lock('taken');
    Expect::false($taken->tryLock(), $sql->name);
    Expect::true($held->isHeld());
    Expect::false($taken->tryLock());
    Expect::true($sql->backend->lock('held')->isLocked());
    Expect::true($held->unlock());
    $rival->unlock();
}
echo "done\n";
?>
--EXPECT--
done
