--TEST--
A wait that is cancelled, destroyed or forgotten leaves no trace
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, EventLoop, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$loop = new EventLoop();
$holder = $backend->remoteLock('key');
$isWaiting = fn () => array_filter(DistLock\activity(), fn ($one) => $one->pid === getmypid());
$begin = function (...$options) use ($backend, $loop, $holder, $isWaiting) {
    $holder->lock();
    $fiber = $loop->spawn(fn () => $backend->lock('key', ...$options)->synchronized(fn () => 'entered'));
    $loop->runUntil($isWaiting, 'the wait to begin');
    $loop->sleep(0.05);
    $loop->forget($fiber);
    return $fiber;
};

foreach ([[], ['token' => 'mine']] as $options) {
    $fiber = $begin(...$options);
    Expect::throws(DomainException::class, fn () => $fiber->throw(new DomainException()));
    Expect::true($holder->unlock() && $holder->lock(Clock::scaled(0.9)) && $holder->unlock(), 'cancelled');

    $fiber = $begin(...$options);
    $fiber = null;
    Expect::true($holder->unlock() && $holder->lock(Clock::scaled(0.9)) && $holder->unlock(), 'destroyed');
    Expect::same([], $isWaiting());
}

// Neither the backend nor this thread's other Fibers go on waiting for it.
$forgotten = $begin();
$next = $loop->spawn(fn () => $backend->lock('key')->synchronized(fn () => 'entered'));
$holder->unlock();
$loop->runUntil($next->isTerminated(...), 'the next Fiber to pass the forgotten one');
Expect::same('entered', $next->getReturn());
$forgotten->resume();
$loop->run();
Expect::same('entered', $forgotten->getReturn());
echo "done\n";
?>
--EXPECT--
done
