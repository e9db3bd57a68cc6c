--TEST--
A Cluster waits for a replica by default, and goes on without one that is gone
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, RedisCluster};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new RedisCluster(hasReplicas: true);
$backend = new Backend('cluster', [$cluster->url()], [$cluster]);
$master = $cluster->owner('lock:key');
$replica = $cluster->replicaOf($master);
$others = array_filter($cluster->nodes, fn ($node) => $node !== $replica);
$isKnown = fn () => str_contains($master->call('CLUSTER', 'NODES'), "slave {$master->call('CLUSTER', 'MYID')}");
Clock::until(fn () => $master->call('ROLE')[2] && $isKnown(), 'the replica');
Expect::true($backend->canLock('key'));
Expect::same([], DistLock\check($cluster->url()));

$replica->freeze();
Expect::throws(BackendException::class, fn () => $backend->canLock('key'), 'replicas');
Expect::true($backend->withOptions('replicas=0')->canLock('key', Clock::patience()));

$master->call('ACL', 'SETUSER', 'default', '-wait');
Expect::true($backend->remoteLock('{lock:key}')->tryLock(), 'a user with no right to WAIT');
$master->call('ACL', 'SETUSER', 'default', '+wait');

array_map(fn ($node) => $node->call('CONFIG', 'SET', 'cluster-node-timeout', (int) Clock::scaled(2000)), $others);
Clock::until(fn () => str_contains($master->call('CLUSTER', 'NODES'), 'slave,fail '), 'the Cluster to give up on it');
array_map(fn ($node) => $node->call('CONFIG', 'SET', 'cluster-node-timeout', 600000), $others);
Expect::true($backend->canLock('key', Clock::patience()), 'a replica that has failed, but is still connected');

$replica->kill();
Expect::true($backend->canLock('key') && $backend->remoteLock('key')->tryLock());
echo "done\n";
?>
--EXPECT--
done
