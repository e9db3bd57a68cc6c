--TEST--
A worker uses a lease again, but for a hold only while it covers the ttl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Queue};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('etcd');
[$store, $queue] = [$backend->stores[0], Queue::of($backend, 'key')];
[$etcd, $prefix, $lock] = [$store->client(), "{$store->path}key/", $backend->lock('key', ttl: 20, renew: false)];
$leaseOfHold = fn () => $lock->synchronized(fn () => $etcd->leaseOf($prefix));
Clock::until(fn () => $leaseOfHold() === $leaseOfHold(), 'two holds on one lease');
Clock::pass(4);
Expect::true($lock->lock());
Expect::between(0, $etcd->secondsLeft($prefix) + 1, $lock->remaining());
Expect::true($lock->unlock());

$waiter = $backend->remoteLock('key');
$leaseOfWait = function () use ($etcd, $prefix, $lock, $queue, $waiter): string {
    $lock->lock();
    $queue->join($waiter);
    $lease = $etcd->leaseOf($prefix, place: 1);
    Expect::true($lock->unlock() && $waiter->result() && $waiter->unlock());
    return $lease;
};
// Keep-alives carry it beyond its 3 s.
$firstUsed = [];
Clock::until(function () use ($leaseOfWait, &$firstUsed): bool {
    $since = $firstUsed[$leaseOfWait()] ??= Clock::now();
    return Clock::now() > $since + 4;
}, 'many waits on one lease');
echo "done\n";
?>
--EXPECT--
done
