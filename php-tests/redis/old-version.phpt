--TEST--
A Redis before 5.0 is refused by name
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, LuaFrontServer, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$lockOn = fn (string $version) => new RedisLock('key', (new LuaFrontServer($redis, $version))->url());

foreach (['3.2.12', '4.0.14'] as $version) {
    $refusal = Expect::throws(BackendException::class, $lockOn($version)->tryLock(...));
    Expect::contains("this is Redis $version, and locks need 5.0 or later", $refusal->getMessage());
    Expect::same([], $redis->keys(), $version);
}
foreach (['5.0.0', '10.0.0'] as $version) {
    $lock = $lockOn($version);
    Expect::true($lock->tryLock() && $lock->unlock(), $version);
}
echo "done\n";
?>
--EXPECT--
done
