--TEST--
Readers that always overlap cannot starve a writer
--ENV--
NEEDS=readers
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
[$inside, $next] = [$backend->lock('key'), $backend->lock('key')];
$writer = $backend->remoteLock('key');

// A reader leaves only when the next one is in, or has been turned away.
$inside->lockShared();
$writer->begin('lock');
Clock::until(function () use (&$inside, &$next): bool {
    $admitted = $next->tryLockShared();
    $inside->unlock();
    [$inside, $next] = [$next, $inside];
    return !$admitted;
}, 'the stream of readers to be stopped');

Expect::false($next->tryLockShared(), 'the turn is kept for the writer');
Expect::true($writer->result());
echo "done\n";
?>
--EXPECT--
done
