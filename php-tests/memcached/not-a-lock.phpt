--TEST--
forceUnlock() leaves an application's items alone, and breaks the locks of other libraries
--ENV--
NEEDS=php-memcached
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\{LockException, TimeoutException};
use DistLock\Harness\{Expect, MemcachedServer};

require __DIR__ . '/../support/bootstrap.php';

$memcached = new MemcachedServer();
$client = new Memcached();
$client->addServer('127.0.0.1', $memcached->port);
$lock = new MemcacheLock('key', $memcached->url());

foreach ([['name' => 'x'], new stdClass(), random_bytes(1025), str_repeat('page', 1000)] as $data) {
    $client->set('key', $data);
    Expect::throws(LockException::class, $lock->forceUnlock(...), 'not a lock');
    Expect::throws(TimeoutException::class, fn () => $lock->synchronized('time', wait: 0.01), 'not a lock');
    Expect::same(serialize($data), serialize($client->get('key')));
}
foreach (['owner', random_bytes(1024), 1, true, 1.5] as $value) {
    $client->set('key', $value);
    Expect::true($lock->forceUnlock());
    Expect::same(null, $memcached->get('key'));
}
Expect::false($lock->forceUnlock());
echo "done\n";
?>
--EXPECT--
done
