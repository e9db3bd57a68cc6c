--TEST--
Waiters get their turn after a foreign holder that announces nothing
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisQueue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start('redis');
$redis = $backend->stores[0];
$queue = new RedisQueue($redis, 'key');
[$first, $second] = [$backend->remoteLock('key'), $backend->remoteLock('key', retryInterval: 3600)];
$holders = ['string' => ['SET', 'key', 'theirs'], 'sorted set' => ['ZADD', 'key', 1, 'theirs']];
$endings = ['deleted' => ['DEL', 'key'], 'expired' => ['PEXPIRE', 'key', 50]];

foreach ($holders as $kind => $hold) {
    foreach ($endings as $ending => $end) {
        $redis->call(...$hold);
        $queue->join($first);
        $queue->join($second);
        $redis->call(...$end);
        Expect::true($first->result(Clock::scaled(10)), "$kind, $ending");
        Expect::true($first->unlock());
        Expect::same(null, $redis->call('SET', 'key', 'theirs', 'NX'), 'a hand-over leaves no gap');
        Expect::true($second->result());
        Expect::true($second->unlock());
    }
}
echo "done\n";
?>
--EXPECT--
done
