--TEST--
promote() and demote() leave no gap and keep the count
--ENV--
NEEDS=readers
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Clock, Expect, Readers};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->remoteLock('key');
$other = $backend->lock('key');
$writer = $backend->remoteLock('key');

Expect::throws(LostException::class, $other->promote(...));
Expect::false($other->demote());
Expect::true($lock->lockShared() && $lock->lockShared() && $other->lockShared());
Expect::false($lock->promote(0));
Expect::false($lock->promote(0.1));
Expect::true($other->unlock());
Expect::false($writer->tryLock(), 'a failed promotion keeps the shared hold');
Expect::true($other->lockShared(Clock::scaled(10)));

$writer->begin('lock');
Readers::awaitWriter($backend, 'key');
$lock->beginWait('promote');
Expect::true($other->unlock());
Expect::true($lock->result(Clock::scaled(10)), 'ahead of the writer, which waits for this reader');
Expect::same(2, $lock->holdCount());
Expect::false($other->tryLockShared());
$fence = $lock->fence();

Expect::true($lock->demote());
Expect::same(2, $lock->holdCount());
Expect::true($lock->unlock());
Expect::true($writer->peer->staysBusy(0.2));
Expect::true($lock->unlock());
Expect::true($writer->result());
Expect::true($writer->fence() > $fence);

Expect::true($writer->demote());
Expect::true($other->tryLockShared(), 'a hold that began as exclusive');
Expect::true($other->unlock() && $writer->unlock());
Expect::false($other->isLocked());
echo "done\n";
?>
--EXPECT--
done
