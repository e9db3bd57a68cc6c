--TEST--
A holder keeps its lock when its master comes back empty, or a replica that lagged replaces it
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisCluster};

require __DIR__ . '/../support/bootstrap.php';

foreach (['empty' => 'restart', 'dead' => 'kill', 'silent' => 'freeze'] as $what => $fault) {
    $cluster = new RedisCluster(hasReplicas: $what !== 'empty');
    $master = $cluster->owner('{a}');
    $replica = $cluster->replicaOf($master);
    // The replica is the only seed, so each process has a connection from before its promotion.
    $url = 'redis+cluster://' . ($replica ?? $master)->address() . '?grace=' . Clock::scaled(2);
    $backend = new Backend('cluster', [$url], [$cluster]);
    [$writer, $reader] = [$backend->lock('{a}written', ttl: 600), $backend->lock('{a}read', ttl: 600)];
    [$rival, $waiter] = [$backend->remoteLock('{a}written'), $backend->remoteLock('{a}read')];

    // The replica loses its link, and cannot log in again.
    $replica?->call('CONFIG', 'SET', 'masterauth', 'wrong');
    $master->call('CLIENT', 'KILL', 'TYPE', 'replica');
    Expect::true($writer->tryLock() && $reader->tryLockShared() && !$rival->tryLock(), $what);
    $fence = $writer->fence();
    $what === 'silent' || $waiter->beginWait('lock', Clock::patience());

    $master->$fault();
    $replica?->call('CLUSTER', 'FAILOVER', 'TAKEOVER');
    $newcomer = $backend->remoteLock('{a}written');
    Expect::false($newcomer->tryLock(), $what);
    Expect::same($writer->token(), ($replica ?? $master)->get('lock:{a}written'), $what);
    $what === 'silent' && $waiter->beginWait('lock', Clock::patience());
    Expect::true($waiter->peer->staysBusy(0) && $reader->unlock() && $waiter->result() && $waiter->unlock(), $what);
    Expect::true($writer->unlock() && $newcomer->tryLock() && $newcomer->fence() > $fence, $what);
    Expect::true($newcomer->unlock(), $what);
}
echo "done\n";
?>
--EXPECT--
done
