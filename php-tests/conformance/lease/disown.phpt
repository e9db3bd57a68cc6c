--TEST--
A disowned hold keeps its lease, outlives its object, and is released by its token alone
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};
use DistLock\{LockException, LostException};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->lock('key', ttl: 600);
Expect::throws(LostException::class, $lock->disown(...), 'not held');
$lock->lock();
$before = $lock->remaining();
$token = $lock->disown();
Expect::between(500, $before, $lock->remaining());
Expect::throws(LockException::class, fn () => $lock->unlockByToken($token), 'use unlock()');
unset($lock);

$other = $backend->lock('key');
Expect::false($other->unlockByToken('another'));
Expect::same($token, $other->holder()?->token);
Expect::true($other->unlockByToken($token));
Expect::false($other->unlockByToken($token));

$other->lock();
$other->disown();
Expect::true($other->unlock());
Expect::false($other->isLocked());

$renewed = $backend->lock('key', ttl: 1, renew: true);
$renewed->lock();
$renewed->disown();
Expect::true($backend->canLock('key', Clock::patience()), 'renewal has stopped');
echo "done\n";
?>
--EXPECT--
done
