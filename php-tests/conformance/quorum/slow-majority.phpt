--TEST--
A majority that answers after the lease is over grants nothing
--ENV--
NEEDS=quorum
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied();
$lock = $backend->lock('key', ttl: 0.1, renew: false);
$backend->eachProxy(fn ($proxy) => $proxy->delay(0.1));

Expect::throws(BackendException::class, $lock->tryLock(...));
Expect::same([0, 0.0], [$lock->holdCount(), $lock->remaining()]);

$lock = $backend->lock('other', ttl: 100);
$lock->lock();
Expect::between(50, 100 * 0.99 - 0.2, $lock->remaining(), 'the lease less drift and the time taken');
echo "done\n";
?>
--EXPECT--
done
