--TEST--
After an unlock() that throws, renewal stops and the key goes within one lease
--ENV--
NEEDS=lease proxy
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied();
$ttl = Clock::scaled(2);
$lock = $backend->lock('key', ttl: $ttl, renew: true);

$lock->lock();
$backend->eachProxy(fn ($proxy) => $proxy->refuse());
Expect::throws(BackendException::class, $lock->unlock(...));
$backend->eachProxy(fn ($proxy) => $proxy->heal());

Expect::same([0, 0.0], [$lock->holdCount(), $lock->remaining()]);
Expect::true($direct->remoteLock('key')->lock($backend->storedLease($ttl) + Clock::scaled(5)));
echo "done\n";
?>
--EXPECT--
done
