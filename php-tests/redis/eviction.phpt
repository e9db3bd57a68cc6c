--TEST--
A full Redis refuses with its reason, and an evicted hold is reported as lost
--FILE--
<?php

use DistLock\{BackendException, LostException};
use DistLock\Harness\{Clock, Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$lock = new RedisLock('key', $redis->url(), ttl: 600);

$lock->lock();
$redis->call('CONFIG', 'SET', 'maxmemory', 1);
Expect::throws(BackendException::class, (new RedisLock('other', $redis->url()))->tryLock(...), 'OOM');
Expect::true($lock->unlock(), 'a full server still releases');

$redis->call('CONFIG', 'SET', 'maxmemory', 0);
Expect::throws(LostException::class, fn () => $lock->synchronized(function () use ($redis) {
    $redis->call('CONFIG', 'SET', 'maxmemory-policy', 'volatile-ttl');
    $redis->call('CONFIG', 'SET', 'maxmemory', 1);
    Clock::until(fn () => $redis->info('evicted_keys'), 'the eviction');
}));
echo "done\n";
?>
--EXPECT--
done
