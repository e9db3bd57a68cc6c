--TEST--
Renewal replaces a connection that went silent, long before the timeout
--ENV--
NEEDS=lease proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied()->withOptions('timeout=600');
$ttl = Clock::scaled(6);
$lock = $backend->lock('key', ttl: $ttl, renew: true);
$lock->lock();
Clock::until(fn () => $lock->remaining() < 0.8 * $ttl, 'the lease to age');
Clock::until(fn () => $lock->remaining() > 0.8 * $ttl, 'the first renewal');
$backend->eachProxy(fn ($proxy) => $proxy->forgetConnections());
Clock::pass($ttl);
Expect::true($lock->remaining() > 0);
$backend->eachProxy(fn ($proxy) => $proxy->cut());
echo "done\n";
?>
--EXPECT--
done
