--TEST--
Fibers read together, promote, and take turns on one object
--ENV--
NEEDS=readers
--FILE--
<?php

use DistLock\Harness\{Backend, EventLoop, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$loop = new EventLoop();
[$inside, $most] = [0, 0];
$read = function ($lock, $until) use ($loop, &$inside, &$most) {
    $lock->lockShared();
    $most = max($most, ++$inside);
    do {
        $loop->sleep(0.002);
    } while ($most < $until);
    $inside--;
    Expect::true($lock->unlock());
};
array_map(fn () => $loop->spawn(fn () => $read($backend->lock('key'), 4)), range(1, 4));
$loop->run();

[$shared, $most] = [$backend->lock('key'), 0];
array_map(fn () => $loop->spawn(fn () => $read($shared, 1)), range(1, 4));
$loop->run();
Expect::same(1, $most, 'an object has one hold');

$shared->lockShared();
$own = $backend->lock('key');
$promoter = $loop->spawn(fn () => $own->lockShared() && $own->promote() && $own->unlock());
$loop->runUntil($own->holdCount(...), 'the second reader');
$loop->sleep(0.05);
Expect::true($promoter->isSuspended());
$shared->unlock();
$loop->run();
Expect::true($promoter->getReturn());
echo "done\n";
?>
--EXPECT--
done
