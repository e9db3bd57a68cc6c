--TEST--
Of 64 callers on a cold key one runs the work, and waiters get a result without the lock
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
            $result = $backend->lock($directory)->once($work, 600, wait: Clock::patience());
            file_put_contents("$directory/results", "$result\n", FILE_APPEND);
            exit;
        }
    }
    while (pcntl_wait($status) > 0) {
        Expect::same(0, $status);
    }
});
Expect::same(1, count($runs = file("$directory/runs")));
Expect::same(array_fill(0, $callers, $runs[0]), file("$directory/results"));

// This hold outlasts the waiters, so none of them can have needed the lock.
[$lock, $waiters] = [$backend->lock('key'), [new Peer(), new Peer()]];
$wait = function () use ($backend): string {
    return $backend->lock('key')->once(fn () => 'ran again', 600);
};
$lock->lock();
$lock->once(function () use ($waiters, $wait): string {
    array_map(fn (Peer $waiter) => [$waiter->begin($wait), $waiter->awaitWait()], $waiters);
    return 'result';
}, 600);
Expect::same(['result', 'result'], array_map(fn (Peer $waiter) => $waiter->result(), $waiters));
echo "done\n";
?>
--EXPECT--
done
