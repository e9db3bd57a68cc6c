--TEST--
An unlock on a connection that went silent ends the session from a new one, unless other holds need it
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
    [$first, $last] = [$backend->lock('first'), $backend->lock('last')];
    $first->lock();
    $last->lock();
    $proxy->forgetConnections();
    Expect::throws(BackendException::class, $first->unlock(...), 'timed out');
    Expect::true($sql->backend->lock('last')->isLocked(), $sql->name);
    Expect::true($last->unlock(), $sql->name);
    Clock::until(fn () => !$first->isLocked() && !$last->isLocked(), 'both to be free', Clock::scaled(10));
}
echo "done\n";
?>
--EXPECT--
done
