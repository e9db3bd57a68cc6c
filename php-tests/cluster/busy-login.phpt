--TEST--
A connection made while its member was busy or loading still waits out a grace
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisCluster};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new RedisCluster();
$backend = (new Backend('cluster', [$cluster->url()], [$cluster]))->withOptions('grace=' . Clock::scaled(2));
$master = $cluster->owner('lock:key');
[$holder, $rival] = [$backend->lock('key', ttl: 600), $backend->remoteLock('key')];
$holder->lock();

$master->call('CONFIG', 'SET', 'busy-reply-threshold', 1);
fwrite($script = stream_socket_client($master->address()), "EVAL \"while true do end\" 0\r\n");
$rival->begin('lock', Clock::patience());
$rival->peer->staysBusy(0.5);
$master->call('SCRIPT', 'KILL');
$rival->peer->awaitWait();

$cluster->flush();
Expect::true($backend->canLock('{lock:key}free') && $rival->peer->staysBusy(0.5));
Expect::true($holder->unlock() && $rival->result() && $rival->unlock());
echo "done\n";
?>
--EXPECT--
done
