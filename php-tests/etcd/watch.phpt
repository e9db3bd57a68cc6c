--TEST--
A waiter survives a broken or compacted watch, and never holds on a place that ran out
--FILE--
<?php

use DistLock\Harness\{Clock, EtcdCluster, Expect, Queue};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new EtcdCluster(1, election: 0.5);
[$direct, $etcd] = [$cluster->backend(), $cluster->client()];
[$backend, $queue] = [$direct->proxied()->withOptions('timeout=' . Clock::scaled(1)), Queue::of($direct, 'key')];
[$proxy, $lock, $waiter] = [$backend->proxies[0], $direct->lock('key'), $backend->remoteLock('key')];
$revision = fn () => $etcd->call('kv/put', ['key' => 'eA=='])['header']['revision'];
$compact = fn () => $etcd->call('kv/compaction', ['revision' => $revision(), 'physical' => true]);
// With this many keys under the prefix, a watch starts at the revision of the waiter's look.
$other = fn (int $index) => ['request_put' => ['key' => base64_encode("key/$index/data")]];
$etcd->call('kv/txn', ['success' => array_map($other, range(1, 40))]);

foreach (['cut', 'forgetConnections'] as $fault) {
    $lock->lock();
    $queue->join($waiter);
    Clock::until(fn () => $proxy->counts()['open'] >= 2, 'the watch');
    $proxy->$fault();
    Expect::true($lock->unlock() && $waiter->result() && $waiter->unlock(), $fault);
}

// The release and the compaction come between the waiter's look and its watch.
$lock->lock();
$proxy->delay(0.1);
$queue->join($waiter);
Expect::true($lock->unlock());
$compact();
$proxy->heal();
Expect::true($waiter->result() && $waiter->unlock());

// It is woken for its turn, but its place goes before it can claim that.
$lock->lock();
$queue->join($waiter);
$waiter->process->freeze();
Expect::true($lock->unlock());
$queue->await(0);
Expect::true($lock->lock());
$waiter->process->thaw();
$queue->await(1);
Expect::true($waiter->peer->staysBusy(0.2));
Expect::true($lock->unlock() && $waiter->result() && $waiter->unlock());
echo "done\n";
?>
--EXPECT--
done
