--TEST--
A hold whose shortening failed in a restart is reclaimed, and its loss is noticed
--ENV--
NEEDS=flush restart
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=' . Clock::scaled(2));
($holder = $backend->lock('key', ttl: 6000))->lock();
$backend->eachStore(fn ($store) => $store->kill());
Expect::throws(DistLock\BackendException::class, fn () => $holder->extend(600));
$backend->eachStore(fn ($store) => $store->start());
Expect::false($backend->remoteLock('key')->tryLock());

$backend->wipe();
Clock::until(fn () => $holder->remaining() === 0.0, 'the loss');
Expect::lost($holder);
echo "done\n";
?>
--EXPECT--
done
