--TEST--
Threads and idle connections stay few, however many databases a worker uses
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, MysqlDatabase, Proxy, RedisServer, Usage};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer(['databases 70']);
$mysql = MysqlDatabase::fresh();
$proxies = [new Proxy($redis->port), new Proxy($mysql->port)];
$open = fn () => array_map(fn (Proxy $proxy) => $proxy->counts()['open'], $proxies);
$held = new RedisLock('held', "redis://{$proxies[0]->address()}", ttl: 600);
$held->lock();

foreach (range(1, 69) as $number) {
    $tenant = str_replace($mysql->address(), $proxies[1]->address(), $mysql->url()) . "?timeout=1$number";
    foreach (["redis://localhost:{$proxies[0]->port}/$number", $tenant] as $url) {
        DistLock\Lock::for('key', $url)->synchronized(fn () => Expect::between(2, 4, Usage::threads()));
    }
}
Clock::until(fn () => max($open()) <= 10, 'few idle connections', Clock::scaled(4));
Clock::until(fn () => $open() === [1, 0], 'all to close but that of the hold', 25 + Clock::patience());
Expect::true($held->unlock());
echo "done\n";
?>
--EXPECT--
done
