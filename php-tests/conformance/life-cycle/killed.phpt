--TEST--
A killed holder frees the lock: at once, or when its lease runs out
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$ttl = Clock::scaled(1);
$holder = $backend->remoteLock('key', ttl: $backend->has('lease') ? $ttl : 3600, renew: true);
$waiter = $backend->remoteLock('key');

$holder->lock();
$waiter->beginWait('lock');
$holder->process->kill();
Expect::true($waiter->result($backend->storedLease($ttl) + Clock::scaled(10)));
echo "done\n";
?>
--EXPECT--
done
