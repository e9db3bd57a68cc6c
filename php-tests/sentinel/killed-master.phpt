--TEST--
When the master dies, a hold survives and the same workers go on, one at a time
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Crowd, Expect, RedisQueue, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$group = new SentinelGroup(replicas: 2, sentinels: 3);
$backend = new Backend('sentinel', [$group->url()], [$group]);
$held = $backend->lock('held', ttl: 600);
$held->lock();
$fence = $held->fence();
$crowd = new Crowd($backend, 'key', ['lock', 'fence', 'fence', 'read'], ['ttl' => Clock::scaled(3)], outages: true);
$crowd->awaitTurns(5);

$group->killMaster();
$crowd->awaitTurns(20);
$crowd->stop();

$successor = $backend->remoteLock('held');
Expect::true($held->isHeld());
RedisQueue::of($backend, 'held')->join($successor);
Expect::true($held->unlock());
Expect::true($successor->result());
Expect::true($successor->fence() > $fence);
echo "done\n";
?>
--EXPECT--
done
