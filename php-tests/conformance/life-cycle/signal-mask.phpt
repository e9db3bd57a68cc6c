--TEST--
Background threads take no signal that PHP has blocked
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$ttl = Clock::scaled(1.5);
$holder = $backend->remoteLock('key', ttl: $ttl, renew: true);
$blocker = $backend->remoteLock('busy');
$blocker->lock();

$holder->peer->run(function ($context) use ($backend, $ttl) {
    $context->lock->lock();
    Expect::false($backend->canLock('busy', $ttl / 2));
    pcntl_sigprocmask(SIG_BLOCK, [SIGTERM, SIGALRM, SIGUSR1], $before);
    Expect::same([], $before, 'the mask of the main thread is as it was');
});
foreach ([SIGTERM, SIGALRM, SIGUSR1] as $signal) {
    $holder->process->signal($signal);
    $taken = $holder->peer->run(fn () => pcntl_sigtimedwait([$signal], seconds: 10));
    Expect::same($signal, $taken);
}
Expect::true($holder->unlock());
echo "done\n";
?>
--EXPECT--
done
