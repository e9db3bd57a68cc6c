--TEST--
A signal that arrives during a call that throws still reaches its handler
--ENV--
NEEDS=proxy pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied()->withOptions('timeout=600&connect_timeout=600');
$remote = $backend->remoteLock('key', ttl: 3600);
$remote->peer->run(function ($context) {
    pcntl_async_signals(true);
    pcntl_signal(SIGUSR1, fn () => $context->handled = true);
    pcntl_signal(SIGTERM, fn () => throw new DomainException());
    pcntl_signal(SIGINT, fn () => exit(3));
});

// The signal arrives in the release that follows the callback's exception.
$signalInRelease = function (int $signal) use ($backend, $remote) {
    $remote->peer->begin(function ($context) {
        $context->handled = false;
        try {
            $context->lock->synchronized(function () use ($context) {
                $context->tell('holding');
                $context->hear();
                throw new LengthException();
            });
        } catch (Exception $caught) {
            return [$caught::class, get_debug_type($caught->getPrevious()), $context->handled];
        }
    });
    $remote->peer->hear();
    $backend->eachProxy(fn ($proxy) => $proxy->blackHole());
    $remote->peer->tell('throw');
    $reached = fn () => array_filter($backend->proxies, fn ($proxy) => $proxy->counts()['queued'] > 0);
    Clock::until(fn () => count($reached()) > count($backend->proxies) / 2, 'the release');
    $remote->process->signal($signal);
    $backend->eachProxy(fn ($proxy) => $proxy->heal());
};

$signalInRelease(SIGUSR1);
Expect::same([LengthException::class, 'null', true], $remote->result());
$signalInRelease(SIGTERM);
Expect::same([DomainException::class, LengthException::class, false], $remote->result());
$signalInRelease(SIGINT);
Expect::same(3, $remote->process->wait());
echo "done\n";
?>
--EXPECT--
done
