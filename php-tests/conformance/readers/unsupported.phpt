--TEST--
Without readers, every shared call is refused
--ENV--
NEEDS=!readers
--FILE--
<?php

use DistLock\UnsupportedException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$lock = Backend::start()->lock('key');
foreach (['lockShared', 'tryLockShared'] as $method) {
    Expect::throws(UnsupportedException::class, $lock->$method(...), 'RedisLock', $method);
}
Expect::false($lock->isLocked());

$lock->lock();
foreach (['lockShared', 'promote', 'demote'] as $method) {
    Expect::throws(UnsupportedException::class, $lock->$method(...), 'RedisLock', $method);
}
Expect::same(1, $lock->holdCount());
Expect::true($lock->unlock());
echo "done\n";
?>
--EXPECT--
done
