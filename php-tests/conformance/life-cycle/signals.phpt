--TEST--
Signal handlers run during a wait, and one that throws ends it cleanly
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$holder = $backend->lock('key');
$waiter = $backend->remoteLock('key', retryInterval: 600);
$waiter->peer->run(function ($context) use ($backend) {
    pcntl_async_signals(true);
    pcntl_signal(SIGUSR1, function () use ($context, $backend) {
        $context->tell($backend->lock('other')->synchronized(fn () => 'handled'));
    });
    pcntl_signal(SIGTERM, fn () => throw new DomainException('terminated'));
    pcntl_signal(SIGINT, fn () => exit(3));
});
$startWaiting = function (...$arguments) use ($waiter) {
    $waiter->beginWait('lock', ...$arguments);
};
$promptly = Clock::scaled(5);

$holder->lock();
foreach ([[], [600]] as $arguments) {
    $startWaiting(...$arguments);
    $waiter->process->signal(SIGUSR1);
    Expect::same('handled', $waiter->peer->hear($promptly));
    Expect::true($waiter->peer->staysBusy(0.1), 'a quiet handler lets the wait go on');
    $waiter->process->signal(SIGTERM);
    Expect::throws(DomainException::class, fn () => $waiter->result($promptly), 'terminated');
    Expect::same(0, $waiter->holdCount());
}
$holder->unlock();
Expect::true($holder->tryLock(), 'the interrupted waits left nothing behind');

$startWaiting(600);
$waiter->process->signal(SIGUSR1);
$waiter->peer->hear($promptly);
$holder->unlock();
Expect::true($waiter->result(), 'a wait that was interrupted still succeeds');
$waiter->unlock();

$holder->lock();
$startWaiting();
$waiter->process->signal(SIGINT);
Expect::same(3, $waiter->process->wait($promptly));
$holder->unlock();
Expect::true($holder->lock($promptly));
echo "done\n";
?>
--EXPECT--
done
