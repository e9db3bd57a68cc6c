--TEST--
With minHold the key stays taken, however its hold ends
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\MultiLock;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$left = fn (string $key) => $backend->lock($key)->holder()?->remaining;
$make = fn (string $key, mixed ...$options) => $backend->lock($key, ...$options + ['minHold' => 600]);
$expectFloor = fn (string $key) => Expect::between(500, $backend->storedLease(600), $left($key), $key);

foreach (['shorter' => 5, 'longer' => 6000, 'endless' => INF] as $key => $ttl) {
    $lock = $make($key, ttl: $ttl, renew: false, token: 'chosen');
    Expect::true($lock->tryLock());
    Expect::true($ttl === INF || $left($key) > 500, 'the grant covers the death of its holder');
    Expect::true($lock->unlock());
    $expectFloor($key);
    Expect::same([false, 0, false], [$lock->tryLock(), $lock->holdCount(), $lock->resume('chosen')]);
}

($lock = $make('extended'))->lock();
Expect::true($lock->extend(1));
$expectFloor('extended');
$lock->detach(1);
$expectFloor('extended');
Expect::true($lock->forceUnlock() && $backend->canLock('extended'));

$make('destroyed')->synchronized(fn () => null);
$expectFloor('destroyed');

($lock = $make('bounded', maxHold: Clock::scaled(0.3)))->lock();
Clock::until(fn () => $lock->remaining() === 0.0, 'maxHold to end the hold');
Expect::lost($lock);
$expectFloor('bounded');

Expect::false((new MultiLock($make('a'), $make('shorter')))->tryLock());
Expect::true($backend->canLock('a'), 'a rollback deletes outright');
DistLock\listen(fn () => throw new DomainException());
Expect::throws(DomainException::class, $make('unheard')->lock(...));
DistLock\listen(null);
Expect::true($backend->canLock('unheard'), 'so does a lock() that throws');

$lock = $make('brief', minHold: 0.3);
$started = Clock::now();
Expect::true($lock->lock() && $lock->unlock() && $lock->lock(Clock::patience()));
Expect::between(0.3, INF, Clock::now() - $started);
Clock::pass(0.35);
Expect::true($lock->unlock() && $backend->canLock('brief'), 'past the floor, a release is an ordinary one');
echo "done\n";
?>
--EXPECT--
done
