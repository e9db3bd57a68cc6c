--TEST--
A forked child has entries of its own, leaves its parent's alone, and does not keep them alive
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, Peer, TempDir};

use function DistLock\{activity, metrics};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', $path = TempDir::create());
$parent = new Peer(['distlock.path' => $path]);
$child = $parent->run(function ($context) {
    [$context->held, $context->spare] = [new CacheLock('parent'), new CacheLock('child')];
    $context->held->lock();
    if (pcntl_fork() === 0) {
        $context->held->unlock();
        exit;
    }
    pcntl_wait($status);
    if (($child = pcntl_fork()) === 0) {
        $context->spare->lock();
        sleep((int) Clock::patience());
        exit;
    }
    return $child;
});
try {
    Clock::until(fn () => count(activity()) === 2, 'the hold of the child');
    Expect::same(['parent' => $parent->process->pid, 'child' => $child], array_column(activity(), 'pid', 'key'));
    $parent->process->kill();
    Expect::same(['child'], array_column(activity(), 'key'));
    Clock::until(fn () => str_contains(metrics(), '{backend="file",type="acquired"} 2'), 'the count of both');
} finally {
    posix_kill($child, SIGKILL);
}
echo "done\n";
?>
--EXPECT--
done
