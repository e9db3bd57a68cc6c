--TEST--
Renewals write nothing while one leader leads, and move the hold after an election
--FILE--
<?php

use DistLock\Harness\{Clock, EtcdCluster, Expect};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new EtcdCluster(1, election: 0.5);
$etcd = $cluster->client();
$lock = $cluster->backend()->lock('key', ttl: Clock::scaled(9));
$awaitRenewal = function () use ($lock): void {
    $certainUntil = Clock::now() + $lock->remaining();
    Clock::until(fn () => Clock::now() + $lock->remaining() > $certainUntil + 1, 'a renewal');
};
Expect::true($lock->lock());
$awaitRenewal();
$lease = $etcd->leaseOf('key/');
$awaitRenewal();
Expect::same($lease, $etcd->leaseOf('key/'));
Expect::true($lock->remaining() < $etcd->secondsLeft('key/') + 2);

$cluster->members[0]->restart();
$awaitRenewal();
Expect::different($lease, $etcd->leaseOf('key/'));
Expect::true($lock->unlock());
echo "done\n";
?>
--EXPECT--
done
