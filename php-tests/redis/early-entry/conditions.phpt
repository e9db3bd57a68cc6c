--TEST--
Only an exclusive, renewed hold of a key whose holds have been short begins early
--FILE--
<?php

use DistLock\Harness\{Clock, EarlyEntry, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$stage = new EarlyEntry();
Expect::false($stage->handOver(), 'a first hold');
$stage->afterEntry('after short holds', fn (Closure $heal) => $heal());

$stage->holdBriefly();
Expect::false($stage->handOver(method: 'lockShared'), 'a reader');

$stage->waiter->lock();
Clock::pass(0.06);
$stage->waiter->unlock();
Expect::false($stage->handOver(), 'after a long hold');
Expect::false($stage->handOver(), 'after a long hold and a short one');

foreach (['ttl' => 30, 'token' => 'chosen', 'minHold' => 0.001, 'onLost' => 'is_object'] as $option => $value) {
    $stage->newWaiter(...[$option => $value]);
    $stage->holdBriefly();
    Expect::false($stage->handOver(), $option);
}
echo "done\n";
?>
--EXPECT--
done
