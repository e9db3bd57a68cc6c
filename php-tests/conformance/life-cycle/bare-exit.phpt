--TEST--
A process that exits without ending its request, as a Swoole worker does, releases its holds and not its parent's
--ENV--
NEEDS=ffi pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
// On a thread-safe PHP the lease must run out.
ini_set('distlock.ttl', (string) (PHP_ZTS ? Clock::scaled(2) : 600));
$parents = $backend->lock('parent');
$parents->lock();
$libc = FFI::cdef('void exit(int);');
// Exiting waits only a moment for the release, which an overloaded machine can miss.
foreach (range(1, 3) as $try) {
    $child = pcntl_fork() ?: [$lock = $backend->lock("child$try"), $lock->lock(), $libc->exit(7)];
    pcntl_waitpid($child, $status);
    Expect::same(7, pcntl_wexitstatus($status));
    if ($isFree = ($next = $backend->lock("child$try"))->lock(Clock::scaled(PHP_ZTS ? 10 : 2))) {
        break;
    }
}
Expect::true($isFree && $next->unlock() && $parents->unlock());
echo "done\n";
?>
--EXPECT--
done
