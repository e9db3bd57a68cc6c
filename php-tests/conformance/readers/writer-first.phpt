--TEST--
Later readers wait behind a waiting writer, and are then admitted together
--ENV--
NEEDS=readers
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Readers, RemoteLock};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$early = $backend->lock('key');
$writer = $backend->remoteLock('key');
$late = array_map(fn () => $backend->remoteLock('key'), range(1, 3));

$early->lockShared();
$writer->begin('lock');
Readers::awaitWriter($backend, 'key');
array_map(fn (RemoteLock $reader) => $reader->beginWait('lockShared'), $late);
Expect::true($late[0]->peer->staysBusy(0.3));
Expect::true($early->lockShared() && $early->unlock(), 'a reader that is in may re-enter');

Expect::true($early->unlock());
Expect::true($writer->result(Clock::scaled(10)));
Expect::true($late[0]->peer->staysBusy(0.1));
Expect::true($writer->unlock());
foreach ($late as $reader) {
    Expect::true($reader->result());
}
Expect::false($writer->tryLock());
echo "done\n";
?>
--EXPECT--
done
