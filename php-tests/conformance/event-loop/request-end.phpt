--TEST--
The end of a request, even by a fatal error, ends the waits of its Fibers
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, EventLoop, Expect, FpmPool, Usage};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$holder = $backend->lock('key');
$pool = new FpmPool();
$descriptors = [];
foreach (['end', ...array_fill(0, 6, 'fatal')] as $way) {
    $holder->lock();
    $output = $pool->run(function () use ($backend, $way) {
        $loop = new EventLoop();
        $loop->spawn(fn () => $backend->lock('key')->lock());
        $loop->spawn(fn () => $backend->lock('key')->lock());
        $isOwn = fn ($one) => $one->pid === getmypid();
        $loop->runUntil(fn () => count(array_filter(DistLock\activity(), $isOwn)) === 2, 'waits');
        $loop->sleep(0.05);
        echo 'waiting';
        $way === 'fatal' && eval('function strlen() {}');
    });
    Expect::contains('waiting', $output);
    $descriptors[] = (int) $pool->run(fn () => print count(Usage::descriptors()));
    Expect::true($holder->unlock() && $holder->lock(Clock::scaled(2)) && $holder->unlock(), $way);
}
// A leak would add five. A pool may open further connections in any request.
Expect::between(1, $descriptors[1] + 3, $descriptors[6]);
echo "done\n";
?>
--EXPECT--
done
