--TEST--
A lock with no lease accepts the lease options, and lasts until released
--ENV--
NEEDS=!lease
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->lock('key', ttl: 0.05, renew: false);
$remote = $backend->remoteLock('key');

$lock->lock();
Expect::true($lock->extend(0.05));
Expect::false($remote->lock(0.4));
Expect::same(null, $lock->remaining());
Expect::true($lock->unlock());
Expect::same(0.0, $lock->remaining());
echo "done\n";
?>
--EXPECT--
done
