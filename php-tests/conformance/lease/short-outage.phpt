--TEST--
Renewal rides out an outage that is shorter than the lease
--ENV--
NEEDS=lease proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied();
$ttl = Clock::scaled(3);
$lock = $backend->lock('key', ttl: $ttl, renew: true);

$lock->lock();
$backend->eachProxy(fn ($proxy) => $proxy->refuse());
Clock::until(fn () => $lock->remaining() < $ttl * 0.55, 'a renewal to be missed');
$backend->eachProxy(fn ($proxy) => $proxy->heal());
Clock::until(fn () => $lock->remaining() > $ttl * 0.6, 'a renewal', $ttl);
Expect::true($lock->isHeld());
Expect::true($lock->unlock());
echo "done\n";
?>
--EXPECT--
done
