--TEST--
extend() restarts the lease, longer or shorter, and never takes the lock again
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$observer = $backend->lock('key');
$lock = $backend->lock('key', ttl: 100, renew: false);

$lock->lock();
Expect::between(50, 100, $lock->remaining());
Expect::true($lock->extend(1000));
Expect::between(900, 1000, $lock->remaining());
Expect::between(900, $backend->storedLease(1000), $observer->holder()->remaining);
Expect::true($lock->extend(100));
Expect::between(50, 100, $lock->remaining());
Expect::between(50, $backend->storedLease(100), $observer->holder()->remaining);
$before = $lock->remaining();
Clock::pass(0.2);
Expect::between(0, $before - 0.19, $lock->remaining());
Expect::true($lock->extend());
Expect::between(50, 100, $lock->remaining());

// With its result discarded, it would throw if the lease has run out before the reply.
$isHeld = $lock->extend(0.2);
Clock::until(fn () => !$observer->isLocked(), 'the shortened lease to run out');
Expect::false($lock->extend(100));
Expect::false($observer->isLocked());
Expect::false($lock->unlock());
echo "done\n";
?>
--EXPECT--
done
