--TEST--
Locks survive a flushed script cache, and need neither SCRIPT LOAD nor TIME
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$redis->call('ACL', 'SETUSER', 'app', 'on', '>secret', '~*', '&*', '+@all', '-script', '-time');
$ttl = Clock::scaled(1.5);
$lock = new RedisLock('key', "redis://app:secret@{$redis->address()}", ttl: $ttl, renew: true);

foreach (['lock', 'extend', 'isHeld', 'unlock', 'lock', 'unlock', 'lock'] as $method) {
    $redis->call('SCRIPT', 'FLUSH');
    Expect::true($lock->$method(), $method);
}
for ($end = Clock::now() + 1.3 * $ttl; Clock::now() < $end; Clock::pass(0.05)) {
    $redis->call('SCRIPT', 'FLUSH');
}
Expect::true($lock->unlock(), 'renewed meanwhile');
Expect::same(null, $redis->get('lock:key'));
echo "done\n";
?>
--EXPECT--
done
