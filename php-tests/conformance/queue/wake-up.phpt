--TEST--
A release wakes the waiter, which does not poll for it
--ENV--
NEEDS=lease wakeup
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Queue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$queue = Queue::of($backend, 'key');
$lock = $backend->lock('key');
$waiter = $backend->remoteLock('key', retryInterval: 3600);
$handOver = function (float $after, string $how) use ($lock, $waiter, $queue): array {
    $lock->lock();
    $queue->join($waiter);
    Clock::pass($after);
    Expect::true($lock->$how());
    Expect::true($waiter->result());
    Expect::true($waiter->unlock());
    $lock->unlock();
    return [$waiter->waited(), $waiter->attempts()];
};

[$waited, $attempts] = $handOver(1.2, 'unlock');
Expect::between(2, 8 + $waited / 0.5, $attempts, 'one look every 0.5 s');

// Left alone, it would look again after 0.5 s. A busy machine may need several rounds to show less.
foreach (['unlock', 'forceUnlock'] as $how) {
    Clock::until(function () use ($handOver, $how): bool {
        [$waited, $attempts] = $handOver(0.05, $how);
        return $waited < 0.4 && $attempts <= 3;
    }, "a wake-up by $how()");
}
echo "done\n";
?>
--EXPECT--
done
