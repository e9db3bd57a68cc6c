--TEST--
A fatal error while a Fiber is suspended in an attempt leaves no key behind
--ENV--
NEEDS=lease fpm
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, FpmPool};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$output = ($pool = new FpmPool())->run(function () use ($backend): void {
    $lock = $backend->lock('key', ttl: 3600);
    // With the connections open, the attempt first suspends when its request has gone out.
    $lock->synchronized(fn () => null);
    DistLock\suspendWith(fn () => Fiber::suspend());
    ($fiber = new Fiber(fn () => $lock->lock()))->start();
    $observer = $backend->lock('key');
    Clock::until($observer->isLocked(...), 'the attempt to run');
    print $fiber->isSuspended() ? 'suspended' : 'done';
    eval('function strlen() {}');
});

Expect::matches('/^suspended\s*Fatal error: Cannot redeclare/', $output);
Expect::true($backend->canLock('key', Clock::scaled(10)));
echo "done\n";
?>
--EXPECT--
done
