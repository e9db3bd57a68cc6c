--TEST--
A given ttl excludes for that long and then expires; the late holder spares its successor
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$ttl = Clock::scaled(1.5);
$late = $backend->lock('key', ttl: $ttl, renew: false);
$successor = $backend->remoteLock('key', ttl: 600);
$late->isLocked();

$start = Clock::now();
$late->lock();
Expect::between(0, $ttl, $late->remaining());
Expect::true($successor->lock($backend->storedLease($ttl) + Clock::scaled(10)));
Expect::between($ttl * 0.99, INF, Clock::now() - $start);

Expect::same(0.0, $late->remaining());
Expect::false($late->isHeld());
Expect::false($late->extend(0.001));
Expect::throws(LostException::class, $late->lock(...));
Expect::false($late->unlock());
Expect::same(0, $late->holdCount());
Expect::false($late->tryLock());
Expect::between(500, INF, $late->holder()->remaining);
Expect::true($successor->unlock());
Expect::true($late->lock(), 'the object can start a new hold');
echo "done\n";
?>
--EXPECT--
done
