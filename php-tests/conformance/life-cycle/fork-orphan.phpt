--TEST--
A forked child does not keep the lock of its killed parent
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$parent = $backend->remoteLock('key', ttl: Clock::scaled(1), renew: true);
$lock = $backend->lock('key');

$parent->lock();
$child = $parent->peer->run(fn () => pcntl_fork() ?: exit(sleep(600)));
try {
    $parent->process->kill();
    Expect::true($lock->lock(Clock::scaled(15)));
} finally {
    posix_kill($child, SIGKILL);
}
echo "done\n";
?>
--EXPECT--
done
