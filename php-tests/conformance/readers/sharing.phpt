--TEST--
Readers share the lock with each other and never with a writer
--ENV--
NEEDS=readers
--FILE--
<?php

use DistLock\{DeadlockException, TimeoutException};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
[$reader, $sibling] = [$backend->lock('key'), $backend->lock('key')];
[$remote, $writer] = [$backend->remoteLock('key'), $backend->remoteLock('key')];

Expect::true($reader->lockShared() && $sibling->tryLockShared() && $remote->lockShared(0));
Expect::true($reader->isHeld() && $reader->extend() && $writer->isLocked());
Expect::false($writer->isHeld());
Expect::false($writer->lock(0.05));
Expect::throws(Throwable::class, $reader->lock(...), 'promote()');
Expect::throws(Throwable::class, $reader->fence(...), 'only an exclusive hold');

Expect::true($reader->lockShared());
Expect::same(2, $reader->holdCount());
foreach ([$sibling, $remote, $reader, $reader] as $index => $leaving) {
    Expect::false($writer->tryLock(), "before release $index");
    Expect::true($leaving->unlock());
}
Expect::true($writer->tryLock());
Expect::false($reader->tryLockShared());
Expect::false($reader->lockShared(0.05));
Expect::throws(TimeoutException::class, $backend->lock('key', retryCount: 1)->lockShared(...));
Expect::true($writer->unlock());

$reader->lockShared();
Expect::throws(DeadlockException::class, $sibling->lock(...));
Expect::true($reader->unlock());
echo "done\n";
?>
--EXPECT--
done
