--TEST--
A child forked in the middle of a renewal neither hangs nor disturbs it
--ENV--
NEEDS=lease proxy pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied();
$ttl = Clock::scaled(6);
$lock = $backend->lock('key', ttl: $ttl, renew: true);
$activity = fn () => array_sum($backend->eachProxy(fn ($proxy) => $proxy->counts()['requests']));

$lock->lock();
$lock->isHeld();
Clock::until(fn () => $lock->remaining() < 0.8 * $ttl, 'the renewal to come near');
$backend->eachProxy(fn ($proxy) => $proxy->holdReplies());
$before = $activity();
Clock::until(fn () => $activity() > $before, 'a renewal to be under way');
$child = pcntl_fork();
if ($child === 0) {
    $own = $backend->lock('own');
    exit($own->lock() && !$lock->tryLock() && $own->unlock() ? 0 : 1);
}
$backend->eachProxy(fn ($proxy) => $proxy->heal());

Clock::until(function () use ($child, &$status) {
    return pcntl_waitpid($child, $status, WNOHANG);
}, 'the child to end');
Expect::same(0, $status);
Clock::until(fn () => $lock->remaining() > 0.7 * $ttl, 'a renewal', $ttl);
Expect::true($lock->unlock());
echo "done\n";
?>
--EXPECT--
done
