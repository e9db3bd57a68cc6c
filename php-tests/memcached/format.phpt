--TEST--
A lock is its token at the exact key, with a padded lifetime, however the URL is written
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Expect, MemcachedServer};

require __DIR__ . '/../support/bootstrap.php';

$memcached = new MemcachedServer();
$lock = new MemcacheLock('key', $memcached->url(), ttl: 100.5, prefix: 'app:');

$lock->lock();
Expect::same($lock->token(), $memcached->get('app:key'));
Expect::matches('/^HD t10[0-3]$/', $memcached->call('mg app:key t'));
$at = $memcached->address();
foreach ([$at, " $at ", "tcp://$at", "MEMCACHED://$at/", "localhost:$memcached->port", [$at]] as $index => $url) {
    Expect::same($lock->token(), (new MemcacheLock('app:key', $url))->holder()?->token, "spelling $index");
}
$lock->unlock();
Expect::same(null, $memcached->get('app:key'));
echo "done\n";
?>
--EXPECT--
done
