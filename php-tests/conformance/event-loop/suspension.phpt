--TEST--
A wait suspends only its Fiber, and Fibers are served in order of arrival
--FILE--
<?php

use DistLock\DeadlockException;
use DistLock\Harness\{Backend, EventLoop, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$loop = new EventLoop();
$holder = $backend->remoteLock('key');
$holder->lock();

// Odd ones share an object, and even ones have their own.
[$shared, $order, $inside] = [$backend->lock('key'), [], 0];
$work = function (int $number) use ($loop, &$order, &$inside) {
    Expect::same(1, ++$inside);
    $loop->sleep(0.002);
    $order[] = $number;
    $inside--;
};
foreach (range(1, 10) as $number) {
    $lock = $number % 2 ? $shared : $backend->lock('key');
    $loop->spawn(fn () => $lock->synchronized(fn () => $work($number)));
}
$impatient = $loop->spawn(fn () => [$backend->lock('key')->lock(0.05), $shared->lock(0.05), $shared->tryLock()]);
$loop->runUntil($impatient->isTerminated(...), 'other Fibers to run during the waits');
Expect::same([[false, false, false], []], [$impatient->getReturn(), $order]);
$holder->unlock();
$loop->run();
Expect::same(range(1, 10), $order);

$shared->lock();
Expect::throws(DeadlockException::class, $backend->lock('key')->lock(...), what: 'the same Fiber');
$waiter = $loop->spawn(fn () => $backend->lock('key')->synchronized(fn () => 'entered'));
$loop->sleep(0.05);
$shared->unlock();
$loop->runUntil($waiter->isTerminated(...), 'the release to end the wait');
Expect::same('entered', $waiter->getReturn());
echo "done\n";
?>
--EXPECT--
done
