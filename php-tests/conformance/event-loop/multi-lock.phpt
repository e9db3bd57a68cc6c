--TEST--
A Fiber whose work has unlocked a shared MultiLock does not release the next Fiber's hold
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$both = new DistLock\MultiLock($backend->lock('a'), $backend->lock('b'));
$first = new Fiber(fn () => $both->synchronized(fn () => $both->unlock() && Fiber::suspend()));
$second = new Fiber(fn () => $both->synchronized(fn () => Fiber::suspend()));
$first->start();
$second->start();
$first->resume();
Expect::true($both->isHeld());
$second->resume();
Expect::false($backend->lock('a')->isLocked());
echo "done\n";
?>
--EXPECT--
done
