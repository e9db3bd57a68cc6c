--TEST--
EtcdLock and etcdctl lock exclude each other, and share one queue
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Process, Queue};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('etcd');
[$store, $queue] = [$backend->stores[0], Queue::of($backend, 'jobs/report')];
[$etcd, $name] = [$store->client(), "{$store->path}jobs/report"];
// It prints its key once it holds, and unlocks at SIGINT.
$join = function () use ($etcd, $name): Process {
    $before = count($etcd->entries("$name/"));
    $process = new Process($etcd->etcdctl('lock', '--ttl=600', $name), [1 => ['pipe', 'w']]);
    Clock::until(fn () => count($etcd->entries("$name/")) > $before, 'etcdctl to join');
    return $process;
};
$holds = function (Process $process, float $within): bool {
    [$read, $none] = [[$process->pipes[1]], null];
    return stream_select($read, $none, $none, 0, (int) ($within * 1e6)) && fgets($read[0]);
};
[$lock, $waiter] = [$backend->lock('jobs/report'), $backend->remoteLock('jobs/report')];

$first = $join();
Expect::true($holds($first, Clock::patience()));
Expect::same([false, false, true], [$lock->tryLock(), $lock->tryLockShared(), $lock->isLocked()]);
Expect::same(null, $lock->holder()->token);
$queue->join($waiter, 'lockShared');
$second = $join();
$first->signal(2);
Expect::true($waiter->result());
Expect::true($waiter->promote() && $waiter->extend(500), 'a hold keeps its place through every change');
Expect::true($lock->resume($waiter->detach()));
Expect::false($holds($second, 0.3));
Expect::true($lock->unlock());
Expect::true($holds($second, Clock::patience()));
Expect::true($lock->forceUnlock() && $lock->tryLock() && $lock->unlock());
echo "done\n";
?>
--EXPECT--
done
