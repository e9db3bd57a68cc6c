--TEST--
A server that cannot check owners is refused
--FILE--
<?php

use DistLock\LockException;
use DistLock\Harness\{Expect, MemcachedServer};

require __DIR__ . '/../support/bootstrap.php';

$memcached = new MemcachedServer(['--disable-cas']);
$lock = new MemcacheLock('key', $memcached->url());

Expect::throws(LockException::class, $lock->tryLock(...), 'CAS');
Expect::same(0, $lock->holdCount());
echo "done\n";
?>
--EXPECT--
done
