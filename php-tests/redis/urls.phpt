--TEST--
Redis URLs are taken as people write them
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$holder = new RedisLock('key', $redis->url());
$holder->lock();
$port = $redis->port;

$spellings = [
    ...["127.0.0.1:$port", "localhost:$port", " 127.0.0.1:$port\n", "tcp://127.0.0.1:$port", "REDIS://127.0.0.1:$port"],
    ...["redis://127.0.0.1:$port/", "redis://127.0.0.1:$port/0", "redis://[::ffff:127.0.0.1]:$port"],
    ...["127.0.0.1:$port?timeout=30&connect_timeout=30.5", $redis->socket(), "unix://{$redis->socket()}"],
];
foreach ($spellings as $url) {
    Expect::same($holder->token(), (new RedisLock('key', $url))->holder()?->token, $url);
}

$second = new RedisLock('key', "{$redis->url()}/2");
Expect::true($second->tryLock(), 'another database is another lock');
Expect::same($second->token(), (new RedisLock('key', "unix://{$redis->socket()}?db=2"))->holder()?->token);
$redis->call('CLIENT', 'KILL', 'TYPE', 'normal');
Expect::true($second->unlock(), 'a new connection selects the database again');
Expect::true($holder->isHeld());

Expect::throws(BackendException::class, (new RedisLock('key', "{$redis->url()}/99"))->tryLock(...), 'out of range');
$missing = "$redis->dir/missing.sock";
Expect::throws(BackendException::class, (new RedisLock('key', $missing))->tryLock(...), $missing);
echo "done\n";
?>
--EXPECT--
done
