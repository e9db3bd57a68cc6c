--TEST--
Locks go on when the only replica is promoted, and wait for a replica again once there is one
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$group = new SentinelGroup();
$backend = new Backend('sentinel', [$group->url()], [$group]);
[$held, $waiter] = [$backend->lock('held', ttl: 600), $backend->remoteLock('held')];
$held->lock();
$waiter->beginWait('lock', Clock::patience());

$old = $group->killMaster();
Expect::true($backend->canLock('key') && $held->extend() && $held->fence() > 0);
Expect::true($held->unlock() && $waiter->result() && $waiter->unlock());

$group->sentinels[0]->freeze();
Expect::throws(BackendException::class, fn () => $backend->canLock('key'), 'sentinel', 'it may have been deposed');
$group->sentinels[0]->thaw();

$old->start();
$group->rejoin($old);
$group->awaitReplicas(1);
$waits = fn () => (int) substr((string) $group->master()->info('cmdstat_wait'), strlen('calls='));
$before = $waits();
Clock::until(fn () => $backend->canLock('key', Clock::patience()) && $waits() > $before, 'a wait for the replica');
echo "done\n";
?>
--EXPECT--
done
