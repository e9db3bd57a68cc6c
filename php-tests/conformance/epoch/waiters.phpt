--TEST--
Waiters ride out a restart, and enter one by one once the holder has left
--ENV--
NEEDS=flush restart
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=' . Clock::scaled(2));
($holder = $backend->lock('key'))->lock();
$waiters = [$backend->remoteLock('key'), $backend->remoteLock('key')];
array_map(fn ($waiter) => $waiter->beginWait('lock', Clock::patience()), $waiters);

$backend->eachStore(fn ($store) => $store->kill());
Expect::true($waiters[0]->peer->staysBusy(1) && $waiters[1]->peer->staysBusy(0), 'while it is down');
$backend->eachStore(fn ($store) => $store->start());
Expect::true($backend->canLock('free'));
Expect::true($waiters[0]->peer->staysBusy(0.2) && $waiters[1]->peer->staysBusy(0), 'after the grace');

for ($previous = $holder; $waiters; $previous = $next) {
    Expect::true($previous->unlock());
    $entered = Clock::until(fn () => array_filter($waiters, fn ($one) => !$one->peer->staysBusy(0)), 'a waiter');
    Expect::same(1, count($entered));
    Expect::true(($next = current($entered))->result());
    unset($waiters[key($entered)]);
}
Expect::true($previous->unlock());
echo "done\n";
?>
--EXPECT--
done
