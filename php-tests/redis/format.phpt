--TEST--
A lock is a plain string at its exact key, and a key of any type there is busy
--FILE--
<?php

use DistLock\Harness\{Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$lock = new RedisLock('key', $redis->url(), ttl: 600, prefix: 'app:');

$lock->lock();
Expect::same(['app:key'], $redis->keys());
Expect::same($lock->token(), $redis->get('app:key'));
Expect::matches('/^[0-9a-f-]{32,36}:' . preg_quote(gethostname()) . ':' . getmypid() . '$/', $lock->token());
Expect::between(500000, 600000, $redis->call('PTTL', 'app:key'));
Expect::same(null, $redis->call('SET', 'app:key', 'hand-written', 'NX', 'PX', 1000));
$lock->unlock();
Expect::same([], $redis->keys());

foreach ([['SET', 'x'], ['SET', ''], ['HSET', 'x', 1], ['ZADD', 1, 'x'], ['LPUSH', 'x'], ['SADD', 'x']] as $command) {
    $lock->lock();
    $redis->call('DEL', 'app:key');
    $redis->call($command[0], 'app:key', ...array_slice($command, 1));
    $foreign = $redis->call('DUMP', 'app:key');
    Expect::lost($lock, $command[0]);
    Expect::same([false, false, true], [$lock->tryLock(), $lock->lock(0.02), $lock->isLocked()], $command[0]);
    Expect::same([$foreign, -1], [$redis->call('DUMP', 'app:key'), $redis->call('PTTL', 'app:key')], $command[0]);
    $redis->call('DEL', 'app:key');
}

$lock->synchronized(fn () => $lock->fence());
foreach ($redis->keys() as $key) {
    Expect::between(1, 86400000, $redis->call('PTTL', $key), "$key expires");
}
echo "done\n";
?>
--EXPECT--
done
