--TEST--
A forked child owns nothing of its parent, and can lock for itself
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$ttl = Clock::scaled(1.5);
$lock = $backend->lock('key', ttl: $ttl, renew: true);
$third = $backend->remoteLock('key');
$inChild = function ($work) {
    $pid = pcntl_fork();
    if ($pid === 0) {
        $work();
        exit(0);
    }
    pcntl_waitpid($pid, $status);
    Expect::same(0, $status);
};

$lock->lock();
$inChild(fn () => null);
$inChild(function () use ($lock) {
    Expect::same([0, 0.0, false], [$lock->holdCount(), $lock->remaining(), $lock->isHeld()]);
    Expect::same([false, false, false], [$lock->extend(), $lock->unlock(), $lock->tryLock()]);
    Expect::false($lock->lock(0.05));
});
$inChild(function () use ($backend, $ttl) {
    $own = $backend->lock('own', ttl: $ttl, renew: true);
    $own->lock();
    Clock::pass($backend->has('lease') ? 1.3 * $ttl : 0);
    Expect::true($own->isHeld());
});
Expect::true($backend->remoteLock('own')->lock(Clock::scaled(1)), 'the child released its own lock');
Expect::true($lock->isHeld());
Expect::false($third->tryLock());

$sleeper = pcntl_fork() ?: exit(sleep(600));
try {
    Expect::true($lock->unlock());
    Expect::true($third->tryLock(), 'a living child does not keep the lock');
} finally {
    posix_kill($sleeper, SIGKILL);
}
echo "done\n";
?>
--EXPECT--
done
