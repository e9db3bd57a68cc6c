--TEST--
Keys are binary-safe and case-sensitive, and distinct keys never conflict
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Peer};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$long = str_repeat('k', 1023);
$keys = [
    ...['key', 'Key', 'key ', ' key', "key\0", "key\0a", "key\0b", "\0", "\xff\xfe", "\xff\xfd", '0', '00'],
    ...['é', "e\u{301}", 'e', '🔒', '🔑', 'a b', 'a%20b', 'a_b', "a\r\nflush_all\r\n", '%s%n', '*'],
    ...['.', '..', '/', '../escape', 'a/b', 'a\\b', "'; DROP TABLE locks; --", '{a}', 'a', '{}', '}{'],
    ...["{$long}a", "{$long}b", str_repeat('k', 250), str_repeat('k', 251), str_repeat("\xff", 1024)],
    // These two have the same CRC32.
    ...['plumless', 'buckeroo'],
];

$locks = [];
foreach ($keys as $key) {
    $lock = $locks[] = $backend->lock($key);
    Expect::true($lock->tryLock(), bin2hex($key));
    Expect::same($key, $lock->key());
}

$peer = new Peer();
$takeAll = function () use ($backend, $keys) {
    foreach ($keys as $key) {
        $lock = $backend->lock($key);
        $taken[] = $lock->tryLock();
    }
    return $taken;
};
Expect::same(array_fill(0, count($keys), false), $peer->run($takeAll));
array_map(fn ($lock) => Expect::true($lock->unlock()), $locks);
Expect::same(array_fill(0, count($keys), true), $peer->run($takeAll));

if (!$backend->has('server')) {
    Expect::same(['.', '..', 'locks'], scandir(dirname($backend->stores[0]->path)), 'no key left the directory');
}
echo "done\n";
?>
--EXPECT--
done
