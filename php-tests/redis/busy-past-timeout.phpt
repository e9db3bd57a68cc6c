--TEST--
A refusal that outlasts the timeout is ridden out by a wait, and a release is finished later
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, Port, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer(['lua-time-limit 10']);
$timeout = Clock::scaled(0.3);
// Database 1 makes a new connection meet the refusal in its greeting.
$backend = new Backend('redis', [$redis->url() . "/1?timeout=$timeout"], [$redis]);
$held = $backend->remoteLock('held', ttl: 600);
$held->lock();
$caller = $backend->remoteLock('key');

$other = Port::connect($redis->port);
fwrite($other, "EVAL 'while true do end' 0\r\n");
Clock::until(fn () => str_contains($redis->log(), 'low script detected'), 'the server to be busy');
$caller->begin('lock', Clock::patience());
Expect::throws(BackendException::class, $held->unlock(...), 'BUSY');
Expect::throws(BackendException::class, fn () => $backend->canLock('other', $timeout), 'BUSY');
Expect::true($caller->peer->staysBusy($timeout));
$redis->call('SCRIPT', 'KILL');

Expect::true($caller->result());
Expect::true($backend->canLock('held', Clock::patience()), 'the release was finished');
echo "done\n";
?>
--EXPECT--
done
