--TEST--
The lease is distlock.ttl by default, endless under INF, and never silently cut short
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$observer = $backend->lock('key');

Expect::between(15, 30, $backend->lock('key')->synchronized(fn ($lock) => $lock->remaining()));
ini_set('distlock.ttl', '500');
Expect::between(400, 500, $backend->lock('key')->synchronized(fn ($lock) => $lock->remaining()));

$backend->lock('key', ttl: INF)->synchronized(function ($lock) use ($observer) {
    Expect::same([null, null], [$lock->remaining(), $observer->holder()->remaining]);
    Expect::false($observer->tryLock());
});

// Memcached takes more than 30 days for a date in the past.
$month = 30 * 86400;
foreach ([$month - 2, $month - 1, $month, $month + 1, 10 * 365 * 86400] as $ttl) {
    $hold = fn () => $backend->lock('key', ttl: $ttl, renew: false)->synchronized(fn () => $observer->tryLock());
    $backend->storedLease($ttl) > $month && $backend->lockClass() === MemcacheLock::class
        ? Expect::throws(ValueError::class, $hold, 'ttl')
        : Expect::false($hold(), "ttl $ttl");
}
echo "done\n";
?>
--EXPECT--
done
