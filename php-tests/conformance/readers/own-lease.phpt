--TEST--
Each reader has a lease of its own
--ENV--
NEEDS=readers lease
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
[$long, $short] = [$backend->lock('key', ttl: 600), $backend->lock('key', ttl: Clock::scaled(1.5), renew: false)];
$writer = $backend->remoteLock('key');

$long->lockShared();
$short->lockShared();
Clock::pass($backend->storedLease(Clock::scaled(1.5)) + Clock::scaled(0.1));
Expect::false($writer->tryLock(), 'the short lease does not end the long one');
Expect::false($short->extend());
Expect::true($long->promote($backend->name === 'etcd' ? Clock::patience() : 0), 'the expired reader is not in the way');
Expect::false($short->unlock());
Expect::true($long->demote());

$token = $long->detach();
$heir = $backend->remoteLock('key');
Expect::true($heir->resume($token));
Expect::true($short->tryLockShared(), 'the resumed hold is still a shared one');
$short->unlock();

Expect::true($writer->forceUnlock());
Expect::true($long->tryLockShared());
Expect::false($heir->isHeld(), 'a new group does not bring back the members of a broken one');
Expect::true($long->unlock());
Expect::true($writer->tryLock());
echo "done\n";
?>
--EXPECT--
done
