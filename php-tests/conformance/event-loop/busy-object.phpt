--TEST--
Fibers that wait for an object hold up no Fiber with another object
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, EventLoop, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$loop = new EventLoop();
$passes = function ($shared, $other, string $case) use ($loop) {
    array_map(fn () => $loop->spawn(fn () => $shared->lock() && $shared->unlock()), range(1, 3));
    $passer = $loop->spawn(fn () => $other->lock() && $other->unlock());
    $loop->runUntil($passer->isTerminated(...), $case);
    $shared->isHeld();
    $shared->unlock();
    $loop->run();
};

$lost = $backend->lock('key', ttl: 600);
$lost->lock();
Expect::true($backend->lock('key')->forceUnlock());
$passes($lost, $backend->lock('key'), 'a key whose last hold is lost and not unlocked');

if (in_array('permits', $lost->features(), true)) {
    $permit = $backend->lock('pool', permits: 2);
    $permit->lock();
    $passes($permit, $backend->lock('pool', permits: 2), 'the free permit');
}
echo "done\n";
?>
--EXPECT--
done
