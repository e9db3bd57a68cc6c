--TEST--
Our locks and those of Symfony Lock exclude each other on Redis and Memcached
--ENV--
NEEDS=phpredis php-memcached
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Lock;
use DistLock\Harness\{Expect, MemcachedServer, RedisServer};
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\Store\{MemcachedStore, RedisStore};

require __DIR__ . '/../support/bootstrap.php';
require 'Symfony/Component/Lock/autoload.php';

$redis = new RedisServer();
$memcached = new MemcachedServer();
$redisClient = new Redis();
$redisClient->connect('127.0.0.1', $redis->port);
$memcachedClient = new Memcached();
$memcachedClient->addServer('127.0.0.1', $memcached->port);
$stores = [$redis->url() => new RedisStore($redisClient), $memcached->url() => new MemcachedStore($memcachedClient)];

foreach ($stores as $url => $store) {
    $theirs = (new LockFactory($store))->createLock('order:42');
    $ours = Lock::for('order:42', $url);

    Expect::true($theirs->acquire(), $url);
    Expect::same([false, false, true], [$ours->tryLock(), $ours->lock(0.05), $ours->isLocked()], $url);
    Expect::true($theirs->isAcquired(), $url);
    $theirs->release();

    Expect::true($ours->tryLock(), $url);
    Expect::false($theirs->acquire(), $url);
    Expect::true($ours->unlock(), $url);
    Expect::true($theirs->acquire(), $url);
    $theirs->release();
}
echo "done\n";
?>
--EXPECT--
done
