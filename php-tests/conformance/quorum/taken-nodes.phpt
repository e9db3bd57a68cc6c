--TEST--
For every subset of nodes that another owner has, only a free majority locks
--ENV--
NEEDS=quorum
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$nodes = count($backend->stores);

for ($subset = 0; $subset < 1 << $nodes; $subset++) {
    $key = $backend->nameOf("subset-$subset");
    $taken = array_filter($backend->stores, fn ($node) => $subset >> $node & 1, ARRAY_FILTER_USE_KEY);
    array_map(fn ($node) => $node->set($key, 'foreign'), $taken);

    $lock = $backend->lock("subset-$subset", ttl: 3600);
    $hasMajority = 2 * count($taken) < $nodes;
    Expect::same($hasMajority, $lock->tryLock(), $key);
    Expect::same($hasMajority, $lock->unlock(), $key);

    $values = fn () => array_filter($backend->eachStore(fn ($node) => $node->get($key)));
    Clock::until(fn () => $values() === array_map(fn () => 'foreign', $taken), "only foreign values of $key", 10);
}
echo "done\n";
?>
--EXPECT--
done
