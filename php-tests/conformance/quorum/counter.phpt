--TEST--
A counter stays exact with the largest minority of nodes dead or frozen
--ENV--
NEEDS=quorum
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, SharedCounter};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$backend->stores[0]->freeze();
if (count($backend->stores) >= 5) {
    $backend->stores[3]->kill();
}
Expect::same(80, SharedCounter::race($backend, processes: 4, rounds: 20));
echo "done\n";
?>
--EXPECT--
done
