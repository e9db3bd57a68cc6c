--TEST--
A hold that has only just been resumed outlives a flush
--ENV--
NEEDS=flush
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
[$giver, $taker] = [$backend->lock('key'), $backend->lock('key')];
$giver->lock();
Expect::true($taker->resume($giver->detach()));
$backend->eachStore(fn ($store) => $store->flush());
Expect::true($taker->isHeld() && $taker->unlock());
echo "done\n";
?>
--EXPECT--
done
