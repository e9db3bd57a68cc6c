--TEST--
For every subset of frozen nodes, a minority costs no wait and a majority throws
--ENV--
NEEDS=quorum
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$nodes = count($backend->stores);
// A call that waited for a frozen node would outlast the test.
$patient = $backend->withOptions('timeout=3600&connect_timeout=3600');
$hasty = $backend->withOptions('timeout=0.1&connect_timeout=0.1');

for ($subset = 1; $subset < 1 << $nodes; $subset++) {
    $key = "subset-$subset";
    $frozen = array_filter($backend->stores, fn ($node) => $subset >> $node & 1, ARRAY_FILTER_USE_KEY);
    array_map(fn ($node) => $node->freeze(), $frozen);
    if (2 * count($frozen) < $nodes) {
        $lock = $patient->lock($key, ttl: 3600);
        Expect::true($lock->tryLock(), $key);
        Expect::false($patient->canLock($key), $key);
        Expect::same([true, true, true], [$lock->isHeld(), $lock->extend(), $lock->unlock()], $key);
    } else {
        $lock = $hasty->lock($key, ttl: 3600);
        $message = Expect::throws(BackendException::class, $lock->tryLock(...), what: $key)->getMessage();
        array_map(fn ($node) => Expect::contains($node->address(), $message, $key), $frozen);
    }
    array_map(fn ($node) => $node->thaw(), $frozen);
    Expect::true($patient->canLock($key, Clock::scaled(10)), "$key after the thaw");
}
echo "done\n";
?>
--EXPECT--
done
