--TEST--
A worker whose master has become a replica finds the new master without an error
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, RedisQueue, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$group = new SentinelGroup();
$lock = new RedisLock('key', $group->url());
$waiter = (new Backend('sentinel', [$group->url()], []))->remoteLock('key');
Expect::true($waiter->tryLock() && $waiter->unlock());
$lock->lock();

// REPLICAOF leaves clients connected, so they meet READONLY.
$group->rejoin($group->failOver());
$group->awaitReplicas(1);

(new RedisQueue($group->master(), 'key'))->join($waiter);
Expect::true($lock->unlock());
Expect::true($waiter->result());
Expect::same($waiter->token(), $group->get('key'));
echo "done\n";
?>
--EXPECT--
done
