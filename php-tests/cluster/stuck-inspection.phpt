--TEST--
In a slot that is stuck half moved, an exclusive lock can still be inspected, handed over and broken
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\TimeoutException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('cluster');
$lock = $backend->lock('key');
$lock->lock();
$backend->stores[0]->beginMigration('key');

$operator = $backend->lock('key');
Expect::true($operator->isLocked());
Expect::same(getmypid(), $operator->holder()->pid);
Expect::throws(TimeoutException::class, fn () => $operator->synchronized('is_object', 0.1), (string) getmypid());

Expect::true($operator->resume($lock->detach()));
Expect::true($lock->forceUnlock());
Expect::lost($operator);
Expect::false($lock->isLocked());
echo "done\n";
?>
--EXPECT--
done
