--TEST--
An evicted hold is reported as lost
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Expect, MemcachedServer};

require __DIR__ . '/../support/bootstrap.php';

$memcached = new MemcachedServer(['-m', '2', '-I', '512k', '-o', 'no_lru_maintainer']);
$lock = new MemcacheLock('key', "{$memcached->url()}?grace=0", ttl: 600);

Expect::throws(LostException::class, fn () => $lock->synchronized(function () use ($memcached, $lock) {
    // Only items of the lock's own size push it out.
    $item = ' 0 0 ' . strlen($lock->token()) . " noreply\r\n{$lock->token()}";
    $set = fn ($number) => 'set ' . strtoupper(base_convert($number, 10, 36)) . $item;
    $memcached->call(implode("\r\n", array_map($set, range(0, 45000))));
    Expect::same(null, $memcached->get('lock:key'));
}));
echo "done\n";
?>
--EXPECT--
done
