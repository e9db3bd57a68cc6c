--TEST--
Where Memcached cannot tell a lease's rest, none is shortened or guessed
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, MemcachedServer, TwemproxyServer};

require __DIR__ . '/../support/bootstrap.php';

$memcached = new MemcachedServer();
$url = (new TwemproxyServer([$memcached]))->url();
$lock = new MemcacheLock('key', $url, ttl: 100);
$seconds = fn () => (int) substr($memcached->call('mg key t'), strlen('HD t'));

Expect::true($lock->tryLock() && $lock->extend(6000));
Expect::between(5900, 6002, $seconds());
Expect::same(null, $lock->holder()->remaining);
Expect::true($lock->extend(200));
Expect::between(150, 202, $seconds());

$token = $lock->detach(3000);
Expect::throws(BackendException::class, fn () => $lock->resume($token, keepToken: true), 'twemproxy');
Expect::between(2900, 3002, $seconds());
Expect::true($lock->resume($token));
Expect::between(50, 102, $seconds());
Expect::true($lock->unlock());

$lock = new MemcacheLock('minimum', $url, ttl: 100, minHold: 50, token: 'chosen');
Expect::true($lock->tryLock());
Expect::same($lock->disown(), $lock->token(), 'disown() knows the lease that it has just written');
Expect::true($lock->isHeld());
echo "done\n";
?>
--EXPECT--
done
