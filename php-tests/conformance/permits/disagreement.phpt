--TEST--
A caller whose number of permits differs gets an exception, until the key is free
--ENV--
NEEDS=permits
--FILE--
<?php

use DistLock\LockException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$holder = $backend->remoteLock('key', permits: 3);
$holder->lock();

foreach ([1, 2, 4] as $permits) {
    $lock = $backend->lock('key', permits: $permits);
    foreach ([$lock->tryLock(...), $lock->lock(...)] as $call) {
        Expect::contains('3', Expect::throws(LockException::class, $call, 'permit', "$permits")->getMessage());
    }
}
Expect::throws(LockException::class, $backend->lock('key')->tryLockShared(...), 'permit');
Expect::true($holder->unlock());

Expect::true($lock->tryLock(), 'a deploy can change the number');
Expect::throws(LockException::class, fn () => $holder->tryLock(), 'permit');
Expect::true($lock->unlock());

$plain = $backend->lock('key');
foreach (['lock', 'lockShared'] as $method) {
    $plain->$method();
    Expect::throws(LockException::class, fn () => $holder->tryLock(), 'permit', $method);
    $plain->unlock();
}
echo "done\n";
?>
--EXPECT--
done
