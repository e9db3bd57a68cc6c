--TEST--
With replicas=1 and replication stalled, nothing is granted, extended or fenced
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, Expect, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$group = new SentinelGroup();
[$master, $replica] = $group->nodes;

foreach ([$master->url() . '?replicas=1', $group->url()] as $url) {
    $held = new RedisLock('held', $url);
    $held->lock();
    Expect::same($held->token(), $replica->call('GET', 'held'), 'a granted lock is on the replica');

    $replica->freeze();
    $lock = new RedisLock('key', $url);
    $calls = [
        'tryLock' => $lock->tryLock(...),
        'lock' => fn () => $lock->lock(Clock::patience()),
        'lockShared' => $lock->tryLockShared(...),
        'extend' => fn () => $held->extend(600),
        'fence' => $held->fence(...),
    ];
    foreach ($calls as $name => $call) {
        Expect::throws(BackendException::class, $call, 'replicas', $name);
    }
    Expect::same(0, $lock->holdCount());
    Expect::between(0, 30, $held->remaining(), 'the lease that the replica has');
    Clock::until(fn () => $master->call('EXISTS', 'key') === 0, 'the grant to be taken back', Clock::scaled(10));
    Expect::true($held->unlock(), 'a release needs no replica');

    $replica->thaw();
    $group->awaitReplicas(1);
    Expect::true($lock->tryLock() && $lock->unlock());
}
echo "done\n";
?>
--EXPECT--
done
