--TEST--
Waiters that end after their turn do not wake the whole queue
--SKIPIF--
<?php PHP_OS_FAMILY === 'Linux' or die('skip needs Linux'); ?>
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

const WAITERS = 40;

/** Each is killed while it holds the lock, so only its death can wake the next. */
function waitAndDie(CacheLock $lock, string $log): never
{
    DistLock\listen(function (object $event) use ($log) {
        file_put_contents($log, "$event->attempts $event->waited\n", FILE_APPEND);
        usleep(2000);
        posix_kill(getmypid(), SIGKILL);
    });
    $lock->lock();
}

foreach ([false, true] as $memory) {
    $path = TempDir::create();
    $holder = new CacheLock('key', $path, $memory);
    $holder->lock();
    $waiter = new CacheLock('key', $path, $memory, retryInterval: 60);
    $children = array_map(fn () => pcntl_fork() ?: waitAndDie($waiter, "$path/log"), range(1, WAITERS));
    Clock::until(fn () => $holder->holder()->waiters === WAITERS, 'all to wait');
    $holder->unlock();
    array_map(fn ($pid) => pcntl_waitpid($pid, $status), $children);

    // A waiter also attempts each 1.5 s.
    $woken = array_map(fn ($line) => (int) $line - (int) (explode(' ', $line)[1] / 1.3), file("$path/log"));
    Expect::same(WAITERS, count($woken));
    Expect::between(1, 15, array_sum($woken) / WAITERS, 'attempts for each waiter');
}
echo "done\n";
?>
--EXPECT--
done
