--TEST--
A renewal that is on its way when a signal comes does not undo the cut
--ENV--
NEEDS=lease proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Peer, Signalled};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$proxied = $backend->withOptions('timeout=30')->proxied();
$queued = fn (): int => array_sum($proxied->eachProxy(fn ($proxy) => $proxy->counts()['queued']));
$key = Signalled::inTime(function (string $key) use ($proxied, $queued) {
    $peer = new Peer();
    $peer->run(function ($context) use ($proxied, $key) {
        $context->lock = $proxied->lock($key, ttl: Signalled::TTL);
        $context->lock->lock();
        // The note is written after a second. The next renewal comes at a third of the shortened lease.
        Clock::pass(1.2);
        $context->lock->extend(4.5);
    });
    Clock::pass(0.5);
    $proxied->eachProxy(fn ($proxy) => $proxy->holdRequests());
    Clock::pass(1.2);
    Clock::until($queued, 'the renewal');
    return [$peer->process->pid, function () use ($peer, $proxied) {
        $peer->process->signal(SIGTERM);
        Clock::pass(0.01);
        $proxied->eachProxy(fn ($proxy) => $proxy->heal());
    }];
}, fn (string $key) => Signalled::leaseOf($backend, $key) <= $backend->storedLease(2));
Expect::between(0, $backend->storedLease(2), Signalled::leaseOf($backend, $key));
echo "done\n";
?>
--EXPECT--
done
