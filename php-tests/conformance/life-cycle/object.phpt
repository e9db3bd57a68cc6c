--TEST--
A hold ends with its object
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$remote = $backend->remoteLock('key');

$lock = $backend->lock('key');
$lock->lock();
$lock->lock();
$alias = $lock;
unset($lock);
Expect::true($remote->isLocked());
unset($alias);
Expect::false($remote->isLocked());

Expect::throws(DistLock\LockException::class, fn () => $backend->lock('key')->lock(), 'temporary');
Expect::false($remote->isLocked());

$owner = new stdClass();
$owner->lock = $backend->lock('key', onTimeout: fn () => $owner);
$owner->lock->lock();
unset($owner);
gc_collect_cycles();
Expect::false($remote->isLocked(), 'a cycle through onTimeout is collected');
echo "done\n";
?>
--EXPECT--
done
