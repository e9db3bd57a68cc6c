--TEST--
Each Fiber is an owner of its own, and a destroyed one releases
--FILE--
<?php

use DistLock\DeadlockException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->lock('key');
$remote = $backend->remoteLock('key');
$start = function ($work) {
    $fiber = new Fiber($work);
    $fiber->start();
    return $fiber;
};

$sleeper = $start(fn () => $lock->synchronized(fn () => Fiber::suspend() . $lock->synchronized(fn () => ' again')));
Expect::false($lock->tryLock());
Expect::false($start(fn () => $lock->lock(0.02))->getReturn());
Expect::throws(DeadlockException::class, $lock->lock(...));
Expect::throws(DeadlockException::class, fn () => $start(fn () => $lock->lock()));
Expect::same(1, $lock->holdCount());
$sleeper->resume('entered');
Expect::same('entered again', $sleeper->getReturn());
Expect::false($remote->isLocked());

$start(fn () => $lock->lock());
Expect::false($start(fn () => $lock->tryLock())->getReturn(), 'a new Fiber at the address of a finished one');
Expect::true($lock->unlock(), 'any Fiber may unlock');

$doomed = $start(fn () => $lock->synchronized(fn () => Fiber::suspend()));
Expect::true($remote->isLocked());
unset($doomed);
Expect::same([0, false], [$lock->holdCount(), $remote->isLocked()]);
echo "done\n";
?>
--EXPECT--
done
