--TEST--
A request that a proxy sends twice makes one hold, which has an owner
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, EtcdProxy, Expect, Queue};

require __DIR__ . '/../support/bootstrap.php';

$direct = Backend::start('etcd');
[$store, $queue, $rival] = [$direct->stores[0], Queue::of($direct, 'key'), $direct->lock('key', ttl: 600)];
$proxy = new EtcdProxy($store);
$lock = $proxy->backend->remoteLock('key', ttl: 600);
$holdsAlone = function (string $what) use ($store, $lock, $rival): void {
    Expect::same([$lock->token(), 0], [$rival->holder()?->token, $rival->holder()?->waiters], $what);
    Expect::true($lock->isHeld() && $lock->unlock(), $what);
    Expect::same([], $store->client()->entries($store->path), $what);
};

foreach (['writes' => EtcdProxy::PUT, 'grants too' => '/request_put|grant/'] as $doubled => $pattern) {
    $proxy->double($pattern);
    foreach (['tryLock', 'lock', 'tryLockShared'] as $method) {
        Expect::true($lock->$method(), "$doubled, $method");
        $holdsAlone("$doubled, $method");
    }
    foreach (['lock', 'lockShared'] as $method) {
        $rival->lock();
        $queue->join($lock, $method, Clock::patience());
        Expect::true($rival->unlock() && $lock->result(), "$doubled, $method in the queue");
        $holdsAlone("$doubled, $method in the queue");
    }
}

// The request that made it a waiter comes again once it holds.
$rival->lock();
$proxy->copy(EtcdProxy::PUT);
$queue->join($lock);
Expect::true($rival->unlock() && $lock->result());
Expect::between(2, INF, $proxy->replay());
$holdsAlone('a late copy');
echo "done\n";
?>
--EXPECT--
done
