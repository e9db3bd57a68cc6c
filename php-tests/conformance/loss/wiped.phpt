--TEST--
A hold that was deleted behind its holder is reported as lost, for good
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->lock('key');
$remote = $backend->remoteLock('key');
$wipe = function () use ($backend, $remote) {
    $backend->wipe();
    Expect::true($remote->lock(Clock::patience()));
};

$lock->lock();
$wipe();
Expect::false($lock->isHeld());
Expect::true($remote->unlock());
Expect::same([0.0, false, false], [$lock->remaining(), $lock->extend(), $lock->isHeld()]);
Expect::throws(LostException::class, $lock->lock(...));
Expect::false($lock->unlock());

$lost = Expect::throws(LostException::class, fn () => $lock->synchronized(fn () => $wipe() ?? ['the result']));
Expect::same(['the result'], $lost->getResult());
Expect::false($lock->tryLock(), 'old and new holders exclude each other again');
Expect::true($remote->unlock());

$fail = fn () => $lock->synchronized(fn () => $wipe() ?? throw new DomainException());
Expect::warns(fn () => Expect::throws(DomainException::class, $fail), 'was lost');
Expect::true($remote->unlock());
echo "done\n";
?>
--EXPECT--
done
