--TEST--
A lock that is broken stays broken, in the grace too, and a holder never takes it from one who has entered
--ENV--
NEEDS=flush
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$started = Backend::start();
$backend = $started->withOptions('grace=60');
[$broken, $overtaken] = [$backend->lock('broken'), $backend->remoteLock('overtaken')];
$broken->lock();
$overtaken->lock();

$overtaken->process->freeze();
$backend->eachStore(fn ($store) => $store->flush());
$reckless = $started->withOptions('grace=0')->lock('overtaken');
Expect::true($reckless->tryLock(), 'grace=0 waits for nobody');
$overtaken->process->thaw();
Expect::same([false, true], [$overtaken->isHeld(), $reckless->isHeld()]);

Expect::true($broken->isHeld(), 'it is reclaimed');
Expect::true($backend->remoteLock('broken')->forceUnlock());
Clock::until(fn () => $broken->remaining() === 0.0, 'the loss');
Expect::same([false, false], [$broken->isHeld(), $broken->isLocked()]);
Expect::same([false, false, true], [$broken->unlock(), $overtaken->unlock(), $reckless->unlock()]);
echo "done\n";
?>
--EXPECT--
done
