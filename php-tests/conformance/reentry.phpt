--TEST--
The object is the owner, and counts its holds
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->lock('key');
$remote = $backend->remoteLock('key');
Expect::same(['key', null, 0, 0.0], [$lock->key(), $lock->token(), $lock->holdCount(), $lock->remaining()]);

Expect::true($lock->lock());
$token = $lock->token();
Expect::true($lock->lock());
Expect::true($lock->tryLock());
Expect::same(4, $lock->synchronized(fn () => $lock->holdCount()));
Expect::same($token, $lock->token());

foreach ([3, 2, 1] as $count) {
    Expect::same($count, $lock->holdCount());
    Expect::false($remote->tryLock(), "held $count times");
    Expect::true($lock->unlock());
}
Expect::same(0, $lock->holdCount());
Expect::true($remote->tryLock());
Expect::false($lock->unlock(), 'one unlock too many');
Expect::false($lock->extend());
Expect::true($remote->unlock());

Expect::true($lock->lock());
Expect::different($token, $lock->token(), 'each hold has a new token');
echo "done\n";
?>
--EXPECT--
done
