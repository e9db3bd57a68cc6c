--TEST--
A silent session does not cost another its keep-alive, however long the timeout is
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

[$backend, $proxy] = (new SessionLocks('postgres'))->proxied();
$backend = $backend->withOptions('timeout=60');
$readers = [$backend->lock('key'), $backend->lock('key')];
// With both sessions open already, the two holds fall due together.
foreach (['lockShared', 'unlock', 'lockShared'] as $method) {
    array_map(fn ($reader) => $reader->$method(), $readers);
}
$proxy->delay(0.05);
$proxy->dropReplies(1);
$certain = fn () => array_filter($readers, fn ($reader) => $reader->remaining() !== 0.0);
Clock::until(fn () => count($certain()) < 2, 'the silent hold to be lost', 60);
Clock::pass(1.0);
Expect::same([true], array_values(array_map(fn ($reader) => $reader->unlock(), $certain())));
Expect::lost(current(array_filter($readers, fn ($reader) => $reader->holdCount() > 0)));
echo "done\n";
?>
--EXPECT--
done
