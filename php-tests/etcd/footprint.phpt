--TEST--
A warm cycle is two requests, and no key or lease is left behind
--FILE--
<?php

use DistLock\Harness\{Clock, EtcdCluster, Expect, Queue};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new EtcdCluster(1, election: 0.5);
[$backend, $etcd] = [$cluster->backend(), $cluster->client()];
$requests = function () use ($cluster): int {
    $metrics = file_get_contents("http://127.0.0.1:$cluster->port/metrics");
    preg_match_all('/^grpc_server_started_total\S+ (\d+)/m', $metrics, $all);
    return array_sum($all[1]);
};
$isEmpty = fn () => !$etcd->leaseCount() && !$etcd->entries('');

$script = $backend->remoteLock('key', ttl: 300);
Expect::true($script->lock() && $script->unlock());
Clock::until($isEmpty, 'nothing after a script that locks once');

$lock = $backend->lock('key', ttl: 3600);
Expect::true($lock->lockShared() && $lock->promote() && $lock->extend(7200) && $lock->extend(INF));
Expect::false($backend->canLock('key', 0.05, ttl: 3600));
$doomed = Queue::of($backend, 'key')->join($backend->remoteLock('key', ttl: 3600));
Clock::until(fn () => $etcd->leaseCount() === 2, 'the waiter to revoke the long lease of its first attempt');
$doomed->process->kill();
Expect::true($lock->resume($lock->detach()));
Clock::until(fn () => $etcd->leaseCount() === 1, 'one lease for one hold');
Expect::true($lock->unlock() && $lock->lock() && $backend->lock('key')->forceUnlock());
Expect::lost($lock);
Clock::until($isEmpty, 'nothing after long leases');

// Now and then a cycle replaces the worker's lease.
$cycles = fn () => array_map(fn () => Expect::true($backend->canLock('key', 600)), range(1, 10));
Clock::until(function () use ($requests, $cycles): bool {
    $before = $requests();
    $cycles();
    return $requests() - $before === 20;
}, 'ten cycles in twenty requests');
Expect::same([], $etcd->entries(''));
$name = fn () => $backend->lock('key')->synchronized(fn () => key($etcd->entries('')));
Expect::same($name(), $name(), 'every new name would slow down the ranges until a compaction');
Clock::until(fn () => $etcd->leaseCount() === 1, 'one spare lease', Clock::scaled(20));
echo "done\n";
?>
--EXPECT--
done
