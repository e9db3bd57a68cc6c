--TEST--
A new fiber never passes for a dead one, and a suspended one's work keeps its lock
--FILE--
<?php

use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());

$lock = new CacheLock('k');
$inFiber = function (callable $work) {
    $fiber = new Fiber($work);
    $fiber->start();
    return $fiber->getReturn();
};
Expect::true($inFiber(fn () => $lock->lock() && $lock->lock() && $lock->unlock()));
for ($round = 0; $round < 10; $round++) {
    Expect::false($inFiber(fn () => $lock->tryLock()));
}
Expect::true($lock->unlock());

$fiber = new Fiber(fn () => $lock->synchronized(fn () => Fiber::suspend()));
$fiber->start();
Expect::false($lock->tryLock());
$fiber->resume('value');
Expect::same('value', $fiber->getReturn());

$fiber = new Fiber(fn () => $lock->synchronized(fn () => Fiber::suspend()));
$fiber->start();
Expect::true($lock->isLocked());
$fiber = null;
Expect::false($lock->isLocked());
echo "done\n";
?>
--EXPECT--
done
