--TEST--
Our locks and those of Laravel exclude each other on Redis and Memcached
--ENV--
NEEDS=phpredis php-memcached
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Lock;
use DistLock\Harness\{Expect, MemcachedServer, RedisServer};
use Illuminate\Cache\{MemcachedLock, PhpRedisLock};
use Illuminate\Redis\Connections\PhpRedisConnection;

require __DIR__ . '/../support/bootstrap.php';
// Debian's Laravel may be older than this PHP.
error_reporting(E_ALL & ~E_DEPRECATED);
require 'Illuminate/Cache/autoload.php';
require 'Illuminate/Redis/autoload.php';

$redis = new RedisServer();
$memcached = new MemcachedServer();
$redisClient = new Redis();
$redisClient->connect('127.0.0.1', $redis->port);
$memcachedClient = new Memcached();
$memcachedClient->addServer('127.0.0.1', $memcached->port);
$locks = [
    $redis->url() => new PhpRedisLock(new PhpRedisConnection($redisClient), 'order:42', 600),
    $memcached->url() => new MemcachedLock($memcachedClient, 'order:42', 600),
];

foreach ($locks as $url => $theirs) {
    $ours = Lock::for('order:42', $url);

    Expect::true($theirs->acquire(), $url);
    Expect::same([false, false], [$ours->tryLock(), $ours->lock(0.05)], $url);
    Expect::same($theirs->owner(), $ours->holder()->token, $url);
    Expect::true($theirs->release(), $url);

    Expect::true($ours->tryLock(), $url);
    Expect::same([false, false], [$theirs->acquire(), $theirs->release()], $url);
    Expect::true($ours->unlock(), $url);
    Expect::true($theirs->acquire(), $url);
}
echo "done\n";
?>
--EXPECT--
done
