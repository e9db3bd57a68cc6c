--TEST--
A MultiLock starts over if a member's lease runs out while it waits behind another Fiber
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, EventLoop, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$loop = new EventLoop();
[$first, $second] = [$backend->lock('a', ttl: Clock::scaled(1.5), renew: false), $backend->lock('b')];
$both = new DistLock\MultiLock($first, $second);
$second->lock();
$fiber = $loop->spawn(fn () => $both->lock() && $both->unlock());
$loop->runUntil(fn () => $first->holdCount() && $first->remaining() === 0.0, 'the end of the first lease');
$second->unlock();
$loop->run();
Expect::true($fiber->getReturn());
echo "done\n";
?>
--EXPECT--
done
