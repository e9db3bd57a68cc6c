--TEST--
Each signal that asks a process to end cuts its leases, wherever it finds it, and ends it as before
--ENV--
NEEDS=pcntl native
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Peer, Php, Signalled, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$hold = function ($context, string $key) use ($backend) {
    posix_setrlimit(POSIX_RLIMIT_CORE, 0, 0);
    $context->lock = $backend->lock($key, ttl: Signalled::TTL);
    $context->lock->lock();
};
foreach ([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2] as $signal) {
    Expect::between(0.1, 2, Signalled::leaseOf($backend, Signalled::peer($signal, $hold)), "signal $signal");
}

// In a loop of cycles, the signal nearly always finds PHP's thread at work on the connection.
$busy = $backend->lock('busy');
$busy->lock();
foreach ([...array_fill(0, 8, 'cycles'), 'wait', 'callback', 'fiber'] as $work) {
    $key = Signalled::peer(SIGTERM, function ($context, string $key) use ($backend, $work) {
        $lock = $backend->lock($key, ttl: Signalled::TTL);
        $inner = $backend->lock($work === 'wait' ? 'busy' : "$key inner", ttl: Signalled::TTL);
        $lock->lock();
        $context->tell();
        while (true) {
            match ($work) {
                'cycles', 'wait' => $inner->lock() && $inner->unlock(),
                'callback' => $inner->synchronized(fn () => sleep(100)),
                'fiber' => (new Fiber(fn () => $inner->synchronized(fn () => sleep(100))))->start(),
            };
        }
    });
    Expect::between(0.1, 2, Signalled::leaseOf($backend, $key), $work);
    Expect::between(0, 2, Signalled::leaseOf($backend, "$key inner"), "the inner lock, in $work");
}

// The kernel reports the same end, core dump included, with a lease as without. No PHP code runs after the signal.
$directory = TempDir::create();
$endOf = function (int $signal, bool $holds) use ($backend, $directory): int {
    if (($pid = pcntl_fork()) === 0) {
        chdir($directory);
        $limit = posix_getrlimit()['hard core'] === 0 ? 0 : 4096;
        posix_setrlimit(POSIX_RLIMIT_CORE, $limit, $limit);
        $lock = $backend->lock("status $signal");
        $holds && $lock->lock();
        posix_kill(getmypid(), $signal);
        echo "ran on\n";
        posix_kill(getmypid(), SIGKILL);
    }
    pcntl_waitpid($pid, $status);
    return $status;
};
foreach ([SIGTERM, SIGQUIT] as $signal) {
    Expect::same($endOf($signal, false), $status = $endOf($signal, true));
    Expect::same($signal, pcntl_wtermsig($status));
}
Expect::true($busy->isHeld() && Signalled::leaseOf($backend, 'busy') > 5, "a forked child leaves its parent's lease");

// A frozen server delays the end by a moment, and not by its timeout, even if a call is waiting for it.
$patient = $backend->withOptions('timeout=170');
foreach ([false, true] as $isCalling) {
    $peer = new Peer();
    $peer->run(function ($context) use ($patient, $isCalling) {
        $context->lock = $patient->lock("frozen $isCalling");
        $context->lock->lock();
    });
    $backend->stores[0]->freeze();
    $peer->begin(function ($context) use ($isCalling) {
        $isCalling ? $context->lock->isHeld() : sleep(100);
        echo "ran on\n";
    });
    Expect::true($peer->staysBusy(0.05));
    $peer->process->signal(SIGINT);
    Expect::same(128 + SIGINT, $peer->process->wait(Clock::scaled(2)));
    $backend->stores[0]->thaw();
}

$cycle = fn () => $backend->canLock('checked') && print 'held';
Expect::same([0, 'held'], Php::run($cycle, ['zend.signal_check' => 1]));
echo "done\n";
?>
--EXPECT--
done
