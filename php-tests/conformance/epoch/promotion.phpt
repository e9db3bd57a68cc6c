--TEST--
A reader that waits to be promoted keeps its hold, however often the server forgets
--ENV--
NEEDS=flush readers
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=' . Clock::scaled(1));
($reader = $backend->lock('key'))->lockShared();
$promoter = $backend->remoteLock('key', retryInterval: 0.01);
$promoter->lockShared();
$promoter->beginWait('promote', Clock::patience());

foreach (range(1, 3) as $flush) {
    $backend->eachStore(fn ($store) => $store->flush());
    Expect::true($backend->canLock('free'), "after the grace of flush $flush");
    Expect::true($promoter->peer->staysBusy(0.1), "after flush $flush");
}
Expect::true($reader->unlock());
Expect::true($promoter->result());
echo "done\n";
?>
--EXPECT--
done
