--TEST--
Of two readers that promote, the second is told at once and the first wins
--ENV--
NEEDS=readers
--FILE--
<?php

use DistLock\DeadlockException;
use DistLock\Harness\{Backend, Expect, Readers};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
[$first, $second] = [$backend->remoteLock('key'), $backend->remoteLock('key')];
Expect::true($first->lockShared() && $second->lockShared());

$first->begin('promote');
Readers::awaitWriter($backend, 'key');
Expect::false($second->promote(3600));
Expect::throws(DeadlockException::class, fn () => $second->promote());
Expect::true($second->isHeld());
Expect::true($first->peer->staysBusy(0.1));

Expect::true($second->unlock());
Expect::true($first->result());
Expect::false($second->tryLockShared());
echo "done\n";
?>
--EXPECT--
done
