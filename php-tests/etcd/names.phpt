--TEST--
A name is not a prefix of other locks, and application data is left alone
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Queue};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('etcd');
[$etcd, $path] = [$backend->stores[0]->client(), $backend->stores[0]->path];
$put = fn (string $key, string $value) => $etcd->call('kv/put', array_map('base64_encode', compact('key', 'value')));
$put("{$path}a/config", 'data');
$locks = array_map(fn (string $key) => $backend->lock($key, ttl: 600), ['a/b', 'a', 'a/', 'a/b/c', '/a']);
foreach ($locks as $lock) {
    Expect::same([false, true], [$lock->isLocked(), $lock->tryLock()], $lock->key());
}
// More than two pages of other keys lie between a holder and its rival.
$other = fn (int $index) => ['request_put' => ['key' => base64_encode("{$path}a/b/x$index")]];
foreach (array_chunk(range(1, 300), 60) as $chunk) {
    $etcd->call('kv/txn', ['success' => array_map($other, $chunk)]);
}
foreach ($locks as $lock) {
    Expect::false($backend->canLock($lock->key()), $lock->key());
}
$waiter = Queue::of($backend, 'a')->join($backend->remoteLock('a'));
Expect::true($locks[1]->unlock() && $waiter->result());
Expect::true($locks[1]->forceUnlock() && $locks[0]->isHeld() && $locks[2]->isHeld());
Expect::same('data', $etcd->entries("{$path}a/config")["{$path}a/config"]);
array_map(fn ($lock) => $lock->unlock(), $locks);

// The formats of docs/formats.md.
$lock = $backend->lock('format', permits: 3, token: 'my token');
$lock->lock();
$entries = $etcd->entries("{$path}format/");
Expect::matches("#^{$path}format/~distlock~[0-9a-f]{32}$#", key($entries));
Expect::matches('/^held 3 (-|\d+:\S+) my token$/', current($entries));
$put("{$path}future/~distlock~1", 'a later format');
Expect::false($backend->lock('future')->tryLockShared());
$lock->unlock();
echo "done\n";
?>
--EXPECT--
done
