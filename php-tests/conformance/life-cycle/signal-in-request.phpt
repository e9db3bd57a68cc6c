--TEST--
A signal handler runs while a request waits for a silent server
--ENV--
NEEDS=proxy pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied()->withOptions('timeout=600&connect_timeout=600');
$remote = $backend->remoteLock('key', ttl: 3600);
$remote->peer->run(function ($context) {
    pcntl_async_signals(true);
    pcntl_signal(SIGTERM, fn () => throw new DomainException());
    $context->lock->synchronized('is_object');
});

$backend->eachProxy(fn ($proxy) => $proxy->holdReplies());
$remote->begin('lock');
$observer = $direct->lock('key');
Clock::until($observer->isLocked(...), 'the grant whose reply is held up');
$remote->process->signal(SIGTERM);
Expect::throws(DomainException::class, fn () => $remote->result(Clock::scaled(10)));

$backend->eachProxy(fn ($proxy) => $proxy->heal());
Expect::true($observer->lock(Clock::scaled(10)), 'the unheard grant is taken back');
echo "done\n";
?>
--EXPECT--
done
