--TEST--
Without a lease, a release or a death in one build wakes the waiters of both
--ENV--
NEEDS=release !lease
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
foreach ($backend->besideRelease() as $order => [$one, $other]) {
    foreach (['unlock', 'kill'] as $ending) {
        // A round in which a waiter came too late to wait proves nothing, and is repeated.
        Clock::until(function () use ($one, $other, $order, $ending): bool {
            $holder = $one->remoteLock('key');
            $holder->lock();
            $waiters = array_map(fn ($side) => $side->remoteLock('key', retryInterval: 3600), [$other, $one, $other]);
            foreach ($waiters as $waiter) {
                $waiter->peer->begin(fn ($context) => $context->lock->synchronized(is_object(...)));
                Expect::true($waiter->peer->staysBusy(0.05), $order);
            }
            $ending === 'kill' ? $holder->process->kill() : $holder->unlock();
            array_map(fn ($waiter) => $waiter->result(), $waiters);
            return min(array_map(fn ($waiter) => $waiter->attempts(), $waiters)) > 1;
        }, "three waits, $order");
    }
}
echo "done\n";
?>
--EXPECT--
done
