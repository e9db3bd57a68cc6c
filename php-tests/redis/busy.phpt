--TEST--
Another client's long script is ridden out
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Port, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer(['lua-time-limit 10']);
$backend = new Backend('redis', [$redis->url() . '?timeout=30'], [$redis]);
$held = $backend->remoteLock('held', ttl: 600);
$held->lock();
$caller = $backend->remoteLock('key');

$other = Port::connect($redis->port);
fwrite($other, "EVAL 'while true do end' 0\r\n");
Clock::until(fn () => str_contains($redis->log(), 'low script detected'), 'the server to be busy');
$caller->begin('lock', 30);
$held->begin('unlock');
Expect::true($caller->peer->staysBusy(0.3) && $held->peer->staysBusy(0));
$redis->call('SCRIPT', 'KILL');

Expect::true($caller->result());
Expect::true($held->result());
Expect::same(null, $redis->get('held'));
echo "done\n";
?>
--EXPECT--
done
