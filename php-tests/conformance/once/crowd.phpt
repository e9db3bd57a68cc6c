--TEST--
Of 64 callers on a cold key one runs the work, and the others get its result without the lock
--ENV--
NEEDS=once pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Peer, TempDir};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$backend = $backend->has('server') ? $backend->withOptions('timeout=30') : $backend;
$directory = TempDir::create();
$callers = 64;

(new Peer())->run(function () use ($backend, $directory, $callers): void {
    $isWaiting = fn (object $entry) => $entry->state === 'waiting' && $entry->key === $backend->nameOf($directory);
    $work = function () use ($directory, $callers, $isWaiting): int {
        file_put_contents("$directory/runs", getmypid() . "\n", FILE_APPEND);
        Clock::until(fn () => count(array_filter(DistLock\activity(), $isWaiting)) === $callers - 1, 'the waiters');
        return getmypid();
    };
    for ($caller = 0; $caller < $callers; $caller++) {
        if (pcntl_fork() === 0) {
            // The outer hold outlasts the waiters, so none of them can have needed the lock.
            $lock = $backend->lock($directory);
            $result = $lock->once(fn () => $lock->lock(0) ? $work() : null, 600, wait: Clock::patience());
            file_put_contents("$directory/results", "$result\n", FILE_APPEND);
            $lock->holdCount() && Clock::until(fn () => count(file("$directory/results")) === $callers, 'the results');
            exit;
        }
    }
    while (pcntl_wait($status) > 0) {
        Expect::same(0, $status);
    }
});
Expect::same(1, count($runs = file("$directory/runs")));
Expect::same(array_fill(0, $callers, $runs[0]), file("$directory/results"));
echo "done\n";
?>
--EXPECT--
done
