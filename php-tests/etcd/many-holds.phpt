--TEST--
1,000 holds on etcd are renewed in time, and cost it no write
--ENV--
NEEDS=large
--FILE--
<?php

use DistLock\Harness\{Clock, EtcdCluster, Expect};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new EtcdCluster(1);
[$backend, $etcd] = [$cluster->backend(), $cluster->client()];
$locks = array_map(fn (int $number) => $backend->lock("key $number", onLost: fn () => null), range(1, 1000));
array_map(fn ($lock) => $lock->lock(), $locks);

// The first renewal of each hold is a write.
Clock::pass(15);
$revision = fn () => $etcd->call('kv/range', ['key' => 'eA=='])['header']['revision'];
Clock::until(function () use ($revision) {
    $before = $revision();
    Clock::pass(12);
    return $revision() === $before;
}, 'a round of renewals with no write', 120);
Expect::between(17, 30, min(array_map(fn ($lock) => $lock->remaining(), $locks)), 'a renewal is due with 20 s left');
Expect::same(1000, count(array_filter($locks, fn ($lock) => $lock->unlock())));
echo "done\n";
?>
--EXPECT--
done
