--TEST--
One living seed is enough, and a dead master takes only its own keys with it
--ENV--
NEEDS=redis7
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, Port, RedisCluster, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new RedisCluster('secret');
$seed = $cluster->nodes[0]->address();
$url = 'redis+cluster://:secret@127.0.0.1:' . Port::reserve() . ",$seed";
$keys = ['b', 'c', 'a'];
Expect::same($cluster->nodes, array_map($cluster->owner(...), $keys));

$locks = array_map(fn (string $key) => new RedisLock($key, $url), $keys);
foreach ($locks as $lock) {
    Expect::true($lock->tryLock());
    Expect::same($lock->token(), $cluster->get($lock->key()));
    Expect::true($lock->unlock());
}
Expect::throws(BackendException::class, (new RedisLock('a', "redis://:secret@$seed"))->tryLock(...), 'redis+cluster');
Expect::throws(BackendException::class, (new RedisLock('a', "redis+cluster://$seed"))->tryLock(...), 'NOAUTH');

$plain = new RedisServer();
$misled = new RedisLock('a', "redis+cluster://{$plain->address()}");
Expect::throws(BackendException::class, $misled->tryLock(...), 'cluster support disabled');

$cluster->nodes[0]->kill();
Expect::throws(BackendException::class, $locks[0]->tryLock(...), $seed);
foreach ([$locks[1], $locks[2]] as $lock) {
    Expect::true($lock->tryLock() && $lock->unlock(), 'with the only seed dead');
}
echo "done\n";
?>
--EXPECT--
done
