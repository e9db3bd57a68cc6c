--TEST--
FLUSHDB begins a grace in its own database alone, where holders keep their locks
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$in = fn (int $number, float $grace) => new Backend('redis', ["{$redis->url()}/$number?grace=$grace"], []);
[$holder, $rival] = [$in(3, Clock::scaled(2))->lock('key'), $in(3, Clock::scaled(2))->remoteLock('key')];
$holder->lock();

$client = $redis->client();
$client->call('SELECT', 3);
$client->call('FLUSHDB');
$rival->begin('tryLock');
Expect::between(0, 30, Clock::measure(fn () => Expect::true($in(0, 60)->canLock('key'))));
Expect::false($rival->result());
Expect::same($holder->token(), $client->call('GET', 'lock:key'));
Expect::true($holder->unlock());
echo "done\n";
?>
--EXPECT--
done
