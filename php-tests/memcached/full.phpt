--TEST--
On a full server, a refused store leaves the holder its item
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, MemcachedServer};

require __DIR__ . '/../support/bootstrap.php';

$memcached = new MemcachedServer(['-M', '-m', '2', '-I', '512k']);
$holder = new MemcacheLock('key', $memcached->url(), ttl: 600);
$holder->lock();
$token = $holder->token();
$memcached->fill(strlen("key$token"));

Expect::false((new MemcacheLock('key', $memcached->url()))->tryLock());
Expect::same($token, $memcached->get('key'), 'after another caller');

$url = $memcached->url() . '?timeout=0.5';
$calls = [
    'a free key' => (new MemcacheLock('new', $url))->tryLock(...),
    'resume' => fn () => ($taker = new MemcacheLock('key', $url))->resume($token) && $taker,
    'extend' => fn () => $holder->extend(900),
];
foreach ($calls as $name => $call) {
    Expect::throws(BackendException::class, $call, 'out of memory', $name);
    Expect::same($token, $memcached->get('key'), $name);
}
Expect::true($holder->isHeld());
Expect::true($holder->unlock(), 'a release needs no memory');
Expect::same(null, $memcached->get('key'));
echo "done\n";
?>
--EXPECT--
done
