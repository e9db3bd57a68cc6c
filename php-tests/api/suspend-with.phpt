--TEST--
suspendWith(): the stream, and where a wait blocks instead
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\DeadlockException;
use DistLock\Harness\{Clock, EventLoop, Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());
[$holder, $waiter] = [new CacheLock('key'), new CacheLock('key')];
$holder->lock();

DistLock\suspendWith(function ($stream, float $seconds) use (&$kept, $waiter) {
    Expect::between(0, 0.05, $seconds);
    Expect::same([true, ''], [stream_set_blocking($stream, false), fread($stream, 8)]);
    Expect::false((new CacheLock('key'))->lock(0.001), 'a wait inside the callback blocks');
    $kept ? fclose($stream) : $kept = $stream;
});
// On a busy machine, a short wait can be over before it has to pause.
Clock::until(function () use ($waiter, &$kept): bool {
    Expect::false($waiter->lock(0.05), 'returning early, or closing the stream, is harmless');
    return $kept !== null;
}, 'a call of the callback');
Expect::true(is_resource($kept));

$loop = new EventLoop();
Clock::until(function () use ($waiter, $loop): bool {
    Expect::false($waiter->lock(0.01));
    return $loop->suspensions > 0;
}, 'a suspension outside any Fiber');

$blocks = function (string $where) use ($loop, $waiter, &$tried) {
    $before = $loop->suspensions;
    Expect::same([false, $before], [$waiter->lock(0.01), $loop->suspensions], $where);
    $tried[] = $where;
};
$doomed = new Fiber(function () use ($blocks) {
    try {
        Fiber::suspend();
    } finally {
        $blocks('destroyed Fiber');
    }
});
$doomed->start();
unset($doomed);
pcntl_signal(SIGUSR1, fn () => $blocks('signal handler'));
$loop->spawn(fn () => posix_kill(getmypid(), SIGUSR1) && pcntl_signal_dispatch());
DistLock\suspendWith(null);
$blocks('switched off');
Expect::same(['destroyed Fiber', 'signal handler', 'switched off'], $tried);

DistLock\suspendWith(fn () => Fiber::suspend(), when: fn () => Fiber::getCurrent() !== null);
$sleeper = new Fiber(fn () => $holder->unlock() && $holder->lock() && Fiber::suspend());
$sleeper->start();
$queued = new Fiber(fn () => (new CacheLock('key'))->lock());
$queued->start();
Expect::true($queued->isSuspended(), 'a Fiber suspends');
Expect::false($waiter->lock(0.01), 'the main script blocks');
foreach ([$holder, $waiter] as $lock) {
    Expect::throws(DeadlockException::class, $lock->lock(...));
}

DistLock\suspendWith(fn () => null, when: fn () => throw new DomainException());
Expect::throws(DomainException::class, fn () => (new CacheLock('key'))->lock(5));
$free = new CacheLock('free');
Expect::throws(DomainException::class, fn () => $free->lock());
Expect::same(0, $free->holdCount());
DistLock\suspendWith(null);

$shared = new CacheLock('shared');
$reused = new Fiber(fn () => [$shared->tryLock(), DistLock\endTask(), $shared->tryLock()]);
$reused->start();
Expect::same([true, null, false], $reused->getReturn(), 'the next task of a Fiber does not re-enter');
echo "done\n";
?>
--EXPECT--
done
