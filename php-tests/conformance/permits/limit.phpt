--TEST--
N permits admit N holders, and a released one goes to a waiter
--ENV--
NEEDS=permits
--FILE--
<?php

use DistLock\{DeadlockException, UnsupportedException};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
[$first, $second, $fourth] = array_map(fn () => $backend->lock('key', permits: 3), range(1, 3));
[$third, $waiter] = [$backend->remoteLock('key', permits: 3), $backend->remoteLock('key', permits: 3)];

Expect::true($first->lock() && $first->lock(), 're-entry takes no second permit');
Expect::true($second->tryLock() && $third->tryLock());
Expect::false($fourth->tryLock());
Expect::false($fourth->lock(0.05));
Expect::false($fourth->unlock() || $fourth->isHeld());
Expect::true($fourth->isLocked() && $first->isHeld());
Expect::throws(UnsupportedException::class, $fourth->tryLockShared(...), 'permits');
Expect::throws(Throwable::class, $first->fence(...), 'only an exclusive hold');

$waiter->beginWait('lock');
Expect::true($first->unlock());
Expect::true($waiter->peer->staysBusy(0.2));
Expect::true($second->unlock());
Expect::true($waiter->result());
Expect::false($second->tryLock());

Expect::true($third->unlock() && $waiter->unlock());
Expect::true($second->lock() && $fourth->lock());
Expect::throws(DeadlockException::class, $backend->lock('key', permits: 3)->lock(...));
echo "done\n";
?>
--EXPECT--
done
