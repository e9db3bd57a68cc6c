--TEST--
For every subset of dead nodes, a living majority locks and anything less throws
--ENV--
NEEDS=quorum
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied();
$nodes = count($backend->proxies);
$remote = $backend->remoteLock('key');

for ($subset = 0; $subset < 1 << $nodes; $subset++) {
    $dead = array_filter($backend->proxies, fn ($node) => $subset >> $node & 1, ARRAY_FILTER_USE_KEY);
    $what = 'dead: ' . implode(',', array_keys($dead));
    array_map(fn ($proxy) => $proxy->refuse(), $dead);
    $lock = $backend->lock('key');
    if (2 * count($dead) < $nodes) {
        Expect::true($lock->lock(Clock::scaled(5)), $what);
        Expect::false($remote->tryLock(), $what);
        Expect::same([true, true, true], [$lock->isHeld(), $lock->extend(), $lock->unlock()], $what);
    } else {
        $message = Expect::throws(BackendException::class, $lock->tryLock(...), what: $what)->getMessage();
        array_map(fn ($proxy) => Expect::contains($proxy->address(), $message, $what), $dead);
    }
    array_map(fn ($proxy) => $proxy->heal(), $dead);
    $stored = fn ($node) => $node->get($backend->nameOf('key'));
    Clock::until(fn () => !array_filter($backend->eachStore($stored)), "no key, $what", 10);
}
echo "done\n";
?>
--EXPECT--
done
