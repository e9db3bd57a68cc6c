--TEST--
forceUnlock() leaves an application's keys alone, and breaks the locks of other libraries
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\{LockException, TimeoutException};
use DistLock\Harness\{Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$writes = [
    'hash' => ['HSET', 'user:1', 'name', 'x'],
    'zset' => ['ZADD', 'user:1', 1, 'x'],
    'list' => ['RPUSH', 'user:1', 'x'],
    'set' => ['SADD', 'user:1', 'x'],
    'stream' => ['XADD', 'user:1', '*', 'name', 'x'],
];
foreach ([new RedisLock('user:1', $redis->url()), new RedLock('user:1', [$redis->url()])] as $lock) {
    foreach ($writes as $type => $write) {
        foreach ([false, true] as $expires) {
            $redis->wipe();
            $redis->call(...$write);
            if ($expires) {
                $redis->call('EXPIRE', 'user:1', 600);
            }
            if ($expires && ($type === 'hash' || $type === 'zset')) {
                Expect::true($lock->forceUnlock(), "$type, as Redisson or Symfony stores it");
                Expect::same(0, $redis->call('EXISTS', 'user:1'));
                continue;
            }
            $error = Expect::throws(LockException::class, $lock->forceUnlock(...), 'not a lock', $type);
            Expect::contains($type, $error->getMessage());
            Expect::throws(TimeoutException::class, fn () => $lock->synchronized('time', wait: 0.01), 'not a lock');
            Expect::false($lock->tryLockShared() || $lock->resume('x'));
            Expect::same($type, $redis->call('TYPE', 'user:1'));
        }
    }
}
echo "done\n";
?>
--EXPECT--
done
