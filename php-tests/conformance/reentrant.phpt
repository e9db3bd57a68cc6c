--TEST--
Reentrant objects of one Fiber share a hold, which ends with the last of them
--FILE--
<?php

use DistLock\{DeadlockException, LockException, LostException, TimeoutException};
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$make = fn (mixed ...$options) => $backend->lock('key', ...$options, reentrant: true);
$remote = $backend->remoteLock('key', reentrant: true);
$identity = fn ($lock) => $backend->has('fence') ? $lock->fence() : $lock->isHeld();

Expect::true($make()->synchronized(function ($outer) use ($make, $remote, $identity, $backend) {
    Expect::same($make()->synchronized($identity), $identity($outer));
    Expect::false($remote->tryLock(), 'the inner one has not released it');
    ($fiber = new Fiber(fn () => $make()->tryLock()))->start();
    Expect::false($fiber->getReturn() || $backend->canLock('key'), 'another Fiber, or an object without the option');
    return true;
}));
Expect::false($remote->isLocked());

[$first, $second] = [$make(ttl: $ttl = Clock::scaled(1)), $make()];
Expect::true($first->lock() && $second->lock(0));
if ($backend->has('lease')) {
    Expect::throws(LockException::class, $second->detach(...), 'another object shares');
}
$first = null;
Clock::pass($ttl * 1.2);
Expect::same([true, false], [$second->isHeld(), $remote->tryLock()], 'it is still renewed when the first is gone');
Expect::true($second->unlock() && $remote->tryLock() && $remote->unlock());

$first = $make();
Expect::true($first->lock() && $second->lock());
$backend->wipe();
Expect::false($second->isHeld());
Expect::false($second->unlock());
Expect::throws(LostException::class, $second->lock(...));
Expect::false($first->isHeld() || $first->unlock());

if ($backend->name !== 'fake') {
    [$plain, $other] = [$backend->lock('key'), $backend->lock('key')];
    $place = __FILE__ . ':' . ($plain->lock() ? __LINE__ : 0);
    $timeout = Expect::throws(TimeoutException::class, fn () => $other->synchronized('usleep', 0.01), $place);
    Expect::contains('this request holds it itself', $timeout->getMessage());
    Expect::contains('reentrant', Expect::throws(DeadlockException::class, $other->lock(...), $place)->getMessage());
}
echo "done\n";
?>
--EXPECT--
done
