--TEST--
A renewal with an unknown outcome keeps the hold, and leaves no lease behind
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, EtcdCluster, EtcdProxy, Expect};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new EtcdCluster(1, election: 0.5);
[$direct, $etcd] = [$cluster->backend(), $cluster->client()];
$proxy = new EtcdProxy($direct->stores[0]);
$lock = $proxy->backend->withOptions('timeout=' . Clock::scaled(2))->lock('key', ttl: 3600);
$leases = fn (int $count, string $what) => Clock::until(fn () => $etcd->leaseCount() === $count, "$count: $what");
$faults = [
    // etcd applies the write that exceeds its quota, and answers NOSPACE. Only a race brings that about.
    'it fills the store' => fn (int $times) => $proxy->replaceReply(EtcdProxy::PUT, EtcdProxy::FULL, $times),
    'its reply is lost' => fn (int $times) => $proxy->replaceReply(EtcdProxy::PUT, times: $times),
    'it is lost' => fn (int $times) => $proxy->holdBack(EtcdProxy::PUT, times: $times),
];
foreach ($faults as $what => $fault) {
    Expect::true($lock->lock(), $what);
    $fault(1);
    Expect::true($lock->extend(7200), $what);
    $leases(1, $what);
    Expect::false($direct->canLock('key', ttl: 3600), $what);

    $fault(PHP_INT_MAX);
    try {
        // The background thread may see that the write has run.
        Expect::true($lock->extend(INF), $what);
        Expect::different('it is lost', $what);
    } catch (BackendException) {
    }
    $proxy->heal();
    Expect::false($direct->canLock('key', ttl: 3600), $what);
    Expect::true($lock->isHeld() && $lock->unlock(), $what);
    $leases(0, "$what, after the release");
}
echo "done\n";
?>
--EXPECT--
done
