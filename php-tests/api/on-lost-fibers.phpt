--TEST--
What onLost throws reaches only the Fiber that has the hold, and is never discarded
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Clock, EventLoop, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$calls = 0;
$make = function () use ($backend, &$calls) {
    $calls = 0;
    return $backend->lock('key', onLost: function () use (&$calls) {
        $calls++;
        throw new DomainException();
    });
};
$lose = function () use ($backend, &$calls) {
    $backend->lock('key')->forceUnlock();
    Clock::until(function () use (&$calls) {
        return $calls > 0;
    }, 'onLost');
};

// The callback runs at once, so that it could cancel the work. The main script and other Fibers go on.
$lock = $make();
$holder = new Fiber(fn () => $lock->synchronized(fn () => [Fiber::suspend(), print "the work went on\n"]));
$holder->start();
(new Fiber($lose))->start();
Expect::throws(DomainException::class, fn () => $holder->resume());
Expect::same([1, 0], [$calls, $lock->holdCount()]);

// A task that the main script starts is not its work, unless synchronized() starts it.
$lock = $make();
$lock->lock();
$task = new Fiber(fn () => [$lose(), 'finished'][1]);
Expect::throws(DomainException::class, fn () => $task->start());
Expect::same(['finished', false], [$task->getReturn(), $lock->unlock()]);

$lock = $make();
$task = new Fiber(fn () => [$lose(), print "the work went on\n"]);
Expect::throws(DomainException::class, fn () => $lock->synchronized(fn () => $task->start()));

// The main script inherits the hold of a Fiber that has ended.
$lock = $make();
(new Fiber(fn () => $lock->lock()))->start();
Expect::throws(DomainException::class, $lose);
$lock->unlock();

// An exception that never reached the hold's Fiber has told nobody, and goes with its lock.
$lock = $make();
(new Fiber(fn () => $lock->lock()))->start();
(new Fiber(fn () => [$lose(), Expect::throws(LostException::class, fn () => $lock->unlock())]))->start();
[$watched, $lock] = [WeakReference::create($lock), null];
gc_collect_cycles();
Expect::same(null, $watched->get());

// We discard what these two throw, so the exception waits until they have returned.
$lock = $make();
$other = $backend->lock('other');
$breakKey = fn () => [$backend->lock('key')->forceUnlock(), Clock::pass(0.02)];
DistLock\listen(fn ($event) => "$event->type $event->key" === 'released other' && $breakKey());
Expect::throws(DomainException::class, fn () => $lock->synchronized(function () use ($other) {
    try {
        $other->synchronized(fn () => throw new RangeException());
    } catch (RangeException) {
        Clock::pass(Clock::scaled(2));
    }
}));
DistLock\listen(null);

set_error_handler($breakKey);
Expect::throws(DomainException::class, fn () => $lock->synchronized(function () use ($backend) {
    $brief = $backend->lock('brief');
    $brief->lock();
    $backend->lock('brief')->forceUnlock();
    unset($brief);
    Clock::pass(Clock::scaled(2));
}));
restore_error_handler();

// Under an event loop, a task is never the work of another, even if that one started it.
$loop = new EventLoop();
$lock = $make();
Expect::throws(DomainException::class, function () use ($lock, $loop, $lose, &$isFinished) {
    $lock->synchronized(function () use ($loop, $lose, &$isFinished) {
        $loop->spawn(function () use ($lose, &$isFinished) {
            $lose();
            $isFinished = true;
        });
    });
});
Expect::true($isFinished);
echo "done\n";
?>
--EXPECT--
done
