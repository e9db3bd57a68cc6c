--TEST--
A waiter whose connections are closed keeps its place and listens again
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisQueue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start('redis');
$redis = $backend->stores[0];
$queue = new RedisQueue($redis, 'key');
$lock = $backend->lock('key');
$lock->lock();
$first = $queue->join($backend->remoteLock('key'));
$second = $queue->join($backend->remoteLock('key'));

Expect::between(2, 3, $redis->call('CLIENT', 'KILL', 'TYPE', 'pubsub'), 'the holder listens too, on RESP3');
$redis->call('CLIENT', 'KILL', 'TYPE', 'normal');
Clock::until(fn () => $queue->listening() === 2, 'new subscriptions');

Expect::true($lock->unlock());
Expect::true($first->result(Clock::scaled(10)) && $first->unlock());
Expect::true($second->result());
echo "done\n";
?>
--EXPECT--
done
