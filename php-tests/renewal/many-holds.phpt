--TEST--
One thread keeps 10,000 holds with 3 s leases alive, in under 1 KiB each
--CONFLICTS--
all
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Php, Usage};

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

$bytesEach = (Usage::memory() - $memory) / 10000;
$keys = preg_grep('/~distlock~note:/', $backend->stores[0]->keys(), PREG_GREP_INVERT);
[$stored, $threads] = [count($keys), Usage::threads()];
$released = count(array_filter($locks, fn ($lock) => $lock->unlock()));
Expect::same([10001, 2, 10000], [$stored, $threads, $released]);
// musl rounds each allocation up further than glibc does.
$bound = Php::isOnMusl() ? 1100 : 1024;
Expect::between(-INF, $bound, $bytesEach, 'bytes for each object and its hold');
echo "done\n";
?>
--EXPECT--
done
