--TEST--
Callbacks may use the very lock that calls them
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$holder = $backend->remoteLock('key');

$lock = $backend->lock('key');
$lock->synchronized(function () use ($lock) {
    $lock->lock();
    $lock->lock();
    $lock->unlock();
});
Expect::same(1, $lock->holdCount());
Expect::true($lock->unlock());

$lock->synchronized(function () use (&$lock, $holder) {
    $lock = null;
    Expect::false($holder->tryLock(), 'the call keeps the object alive');
});

Expect::true($holder->tryLock());
$lock = $backend->lock('key', onTimeout: function ($lock) use ($holder) {
    Expect::same('key', $lock->key());
    Expect::false($lock->tryLock());
    $holder->unlock();
});
Expect::false($lock->lock(0.01));
Expect::true($lock->tryLock());
Expect::true($lock->unlock());

Expect::true($holder->tryLock());
echo "done\n";
?>
--EXPECT--
done
