--TEST--
once() finds its result behind a proxy that shards, and behind a transaction pooler
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Expect, MemcachedServer, PgBouncerServer, PostgresDatabase, RedisServer, TwemproxyServer};
use DistLock\Lock;

require __DIR__ . '/../support/bootstrap.php';

$pooler = new PgBouncerServer(PostgresDatabase::fresh());
$fronts = [
    [new TwemproxyServer([new RedisServer(), new RedisServer()]), []],
    [new TwemproxyServer([new MemcachedServer(), new MemcachedServer()]), []],
    [$pooler, []],
    [$pooler, ['table' => 'locks']],
];
foreach ($fronts as $number => [$front, $options]) {
    foreach (range(1, 12) as $key) {
        $lock = Lock::for("$key:key:$key", $front->url(), ...$options);
        $once = fn (string $value) => $lock->once(fn () => $value, 600);
        $outcomes = [$once("first $number"), $once('second'), $lock->forget(), $once('third')];
        Expect::same(["first $number", "first $number", true, 'third'], $outcomes, $front->url());
    }
}
echo "done\n";
?>
--EXPECT--
done
