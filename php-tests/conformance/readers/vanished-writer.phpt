--TEST--
A waiting writer that times out or is killed no longer keeps readers out
--ENV--
NEEDS=readers
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Readers};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$early = $backend->lock('key');
[$writer, $late] = [$backend->remoteLock('key'), $backend->remoteLock('key')];
$early->lockShared();

Expect::false($writer->lock(0.2));
Expect::true($late->lockShared(Clock::scaled(1)) && $late->unlock());

$writer->begin('lock');
Readers::awaitWriter($backend, 'key');
$late->beginWait('lockShared');
$writer->process->kill();
Expect::true($late->result(Clock::scaled(15)));
Expect::true($early->unlock());
echo "done\n";
?>
--EXPECT--
done
