--TEST--
A holder that is cut off knows of its loss before anyone else gets the lock
--ENV--
NEEDS=lease proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied();
$lock = $backend->lock('key', ttl: Clock::scaled(1.5), renew: true);
$successor = $direct->remoteLock('key');

$lock->lock();
$backend->eachProxy(fn ($proxy) => $proxy->blackHole());
Expect::true($successor->lock());
Expect::same(0.0, $lock->remaining());

// The renewals that were under way arrive now.
$backend->eachProxy(fn ($proxy) => $proxy->heal());
Expect::same([false, false, 0.0], [$lock->isHeld(), $lock->extend(), $lock->remaining()]);
$backend->eachProxy(fn ($proxy) => $proxy->refuse());
Expect::false($lock->unlock(), 'a known loss needs no server');
Expect::true($successor->unlock());
echo "done\n";
?>
--EXPECT--
done
