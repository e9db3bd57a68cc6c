--TEST--
A longer hold never rests on a lease that an election has started anew
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, EtcdCluster, EtcdProxy, Expect};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new EtcdCluster(1, election: 0.5);
[$direct, $etcd] = [$cluster->backend(), $cluster->client()];
$proxy = new EtcdProxy($direct->stores[0]);
$unanswered = $proxy->backend->withOptions('timeout=' . Clock::scaled(1))->lock('unanswered', ttl: 300);
[$owner, $attached] = [$direct->lock('attached', ttl: 300), $direct->lock('attached')];
Expect::true($unanswered->lock() && $owner->lock());
$token = $owner->detach(600);
$proxy->replaceReply(EtcdProxy::PUT);
Expect::throws(BackendException::class, fn () => $unanswered->extend(600));
$proxy->heal();
// Each try of that call may have had a new lease, so this counts from the last.
Clock::pass(5);
Expect::true($attached->resume($token, keepToken: true));

// A leader that was only paused would still revoke these leases 600 s after their grant.
$cluster->members[0]->restart();
foreach (['unanswered' => $unanswered, 'attached' => $attached] as $key => $lock) {
    $restarted = $etcd->leaseOf("$key/");
    Expect::true($lock->extend(597), $key);
    Expect::different($restarted, $etcd->leaseOf("$key/"), $key);
}

// Nor does that shorten what another owner has asked for.
Expect::true($owner->resume($attached->token(), keepToken: true) && $owner->extend(5000));
Expect::true($attached->extend(1000));
Expect::between(4900, 5001, $attached->holder()->remaining);
echo "done\n";
?>
--EXPECT--
done
