--TEST--
One thread keeps 10,000 holds with 3 s leases alive, in under 1 KiB each
--FILE--
<?php

use DistLock\Testing\{Backend, Clock, Expect, Usage};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$ttl = Clock::scaled(3);
$first = $backend->lock('first', ttl: $ttl, renew: true);
$first->lock();
Clock::pass($ttl / 2);
$locks = array_fill(0, 10000, null);
$memory = Usage::memory();

foreach ($locks as $index => $none) {
    $locks[$index] = $backend->lock("key $index", ttl: $ttl, renew: true);
    $locks[$index]->lock();
}
Clock::pass(1.5 * $ttl);

Expect::same(10001, $backend->stores[0]->call('DBSIZE'));
Expect::same(2, Usage::threads());
$bytesEach = (Usage::memory() - $memory) / 10000;
Expect::same(10000, count(array_filter($locks, fn ($lock) => $lock->unlock())));
Expect::between(-INF, 1024, $bytesEach, 'bytes for each object and its hold');
echo "done\n";
?>
--EXPECT--
done
