--TEST--
A worker holds, renews and waits on one Redis connection, or on two without RESP3
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisQueue, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$hasResp3 = RedisServer::majorVersion() >= 6;
foreach ([[[], $hasResp3 ? 1 : 2], [['rename-command HELLO ""'], 2]] as [$config, $connections]) {
    $redis = new RedisServer($config);
    $direct = new Backend('redis', [$redis->url()], [$redis]);
    $backend = $direct->proxied();
    $worker = $backend->remoteLock('held', ttl: Clock::scaled(1), renew: true);
    $worker->lock();
    foreach (['a', 'b', 'c'] as $key) {
        $holder = $direct->lock($key);
        $holder->lock();
        $worker->peer->begin(fn () => ($lock = $backend->lock($key))->lock() && $lock->unlock());
        (new RedisQueue($redis, $key))->await(1);
        $channels = $redis->call('PUBSUB', 'CHANNELS', '*wake*');
        Expect::matches("/^$key~[^,]+$/", implode(',', $channels), 'only its own channel');
        Clock::pass(Clock::scaled(0.4));
        $holder->unlock();
        Expect::true($worker->peer->result());
    }
    Expect::true($worker->unlock());
    Expect::same($connections, $backend->proxies[0]->counts()['connections']);
}
echo "done\n";
?>
--EXPECT--
done
