--TEST--
Waiters ride out a restart, and enter one by one once the holder has left
--ENV--
NEEDS=flush restart
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=' . Clock::scaled(2) . '&timeout=' . Clock::scaled(0.5));
($holder = $backend->lock('key'))->lock();
$waiters = [$backend->remoteLock('key'), $backend->remoteLock('key')];
array_map(fn ($waiter) => $waiter->beginWait('lock', Clock::patience()), $waiters);

$backend->eachStore(fn ($store) => $store->freeze());
Expect::true($waiters[0]->peer->staysBusy(Clock::scaled(2.5)), 'while it is silent for longer than the timeout');
$backend->eachStore(fn ($store) => $store->kill());
$waitOn = function (string $when, float $seconds) use ($waiters): void {
    foreach ($waiters as $waiter) {
        Expect::same('waiting', $waiter->peer->staysBusy($seconds / 2) ? 'waiting' : $waiter->result(), $when);
    }
};
$waitOn('while it is down', 1);
$backend->eachStore(fn ($store) => $store->start());
Expect::true($backend->canLock('free'));
$waitOn('after the grace', 0.2);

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
