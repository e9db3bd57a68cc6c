--TEST--
However a request ends, its lock is released and the FPM worker lives on
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, FpmPool, RequestEndings};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$pool = new FpmPool();
$worker = $pool->run(fn () => print getmypid());
$expectReleased = function ($what) use ($backend, $pool, $worker) {
    // The pool has one worker, so this request starts after the last one is over.
    $next = $pool->run(fn () => print getmypid());
    Expect::same($worker, $next, $what);
    Expect::true($backend->canLock('key', Clock::scaled(5)), $what);
};

foreach (RequestEndings::PLACES as $place) {
    foreach (array_keys(RequestEndings::OUTPUT) as $way) {
        $output = $pool->run(fn () => RequestEndings::play($backend, $place, $way));
        RequestEndings::expectOutput($way, $output, "$way in $place");
        $expectReleased("$way in $place");
    }
}

$request = $pool->begin(function () use ($backend) {
    $lock = $backend->lock('key', ttl: 3600);
    $lock->lock();
    while (true) {
        echo 'held';
        flush();
        Clock::pass(0.01);
    }
});
$request->await('held');
Expect::false($backend->canLock('key'));
$request->abort();
$expectReleased('client abort');

$holder = $backend->remoteLock('key');
$holder->lock();
$output = $pool->run(function () use ($backend) {
    $lock = $backend->lock('key', onTimeout: fn () => exit('gave up'));
    $isTaken = $lock->lock(0.05);
});
Expect::same('gave up', $output);
$holder->unlock();
$expectReleased('exit from onTimeout');
echo "done\n";
?>
--EXPECT--
done
