--TEST--
A client that logs in while the server is busy is counted, so nobody skips the grace as if alone
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, Port, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer(['lua-time-limit 10']);
$lock = (new Backend('redis', [$redis->url() . '?timeout=' . Clock::scaled(0.3)], [$redis]))->lock('key');

$other = Port::connect($redis->port);
fwrite($other, "EVAL 'while true do end' 0\r\n");
Clock::until(fn () => str_contains($redis->log(), 'low script detected'), 'the server to be busy');
Expect::throws(BackendException::class, fn () => $lock->tryLock(), 'BUSY');
$redis->call('SCRIPT', 'KILL');

Expect::true($lock->lock(Clock::patience()));
Expect::same(1, $redis->call('PUBSUB', 'NUMSUB', '~distlock~clients')[1]);
echo "done\n";
?>
--EXPECT--
done
