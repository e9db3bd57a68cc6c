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

// A waiter whose request goes unanswered must take a new token, and with it a new place.
array_map(fn ($waiter) => $waiter->process->freeze(), [$first, $second]);
Expect::between(2, 3, $redis->call('CLIENT', 'KILL', 'TYPE', 'pubsub'), 'the holder listens too, on RESP3');
$redis->call('CLIENT', 'KILL', 'TYPE', 'normal');
array_map(fn ($waiter) => $waiter->process->thaw(), [$first, $second]);
Clock::until(fn () => $queue->listening() === 2, 'new subscriptions');

Expect::true($lock->unlock());
Expect::true($first->result(Clock::scaled(10)) && $first->unlock());
Expect::true($second->result());
echo "done\n";
?>
--EXPECT--
done
