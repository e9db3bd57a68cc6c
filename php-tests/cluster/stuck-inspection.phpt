--TEST--
In a slot that is stuck half moved, an operator can still see who holds an exclusive lock
--FILE--
<?php

use DistLock\TimeoutException;
use DistLock\Testing\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('cluster');
$lock = $backend->lock('key');
$lock->lock();
$backend->stores[0]->beginMigration('key');

$operator = $backend->lock('key');
Expect::true($operator->isLocked());
Expect::same(getmypid(), $operator->holder()->pid);
Expect::throws(TimeoutException::class, fn () => $operator->synchronized('is_object', 0.1), (string) getmypid());
Expect::true($lock->unlock());
echo "done\n";
?>
--EXPECT--
done
