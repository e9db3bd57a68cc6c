--TEST--
After SENTINEL FAILOVER, the old master is alive and takes writes, but grants nothing
--ENV--
NEEDS=redis7
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$group = new SentinelGroup();
$stale = new RedisLock('key', $group->url());
Expect::true($stale->tryLock() && $stale->unlock(), 'connects to the first master');

$old = $group->failOver();
$group->sentinels[0]->call('SENTINEL', 'DEBUG', 'PUBLISH-PERIOD', 600000);
$fresh = (new Backend('sentinel', [$group->url() . '?replicas=0'], []))->remoteLock('key');
Expect::true($fresh->tryLock());
Expect::same('master', $old->info('role'));

Expect::false($stale->tryLock(), 'it has moved to the new master');
Clock::until(fn () => $old->get('key') === null, 'the refused grant to be taken back', Clock::scaled(10));

$group->rejoin($old);
$group->awaitReplicas(1);
Expect::true($fresh->unlock());
Expect::true($stale->tryLock());
Expect::same($stale->token(), $group->get('key'));
Expect::true($stale->unlock());
echo "done\n";
?>
--EXPECT--
done
