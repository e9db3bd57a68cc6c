--TEST--
A free lock pays nothing for the queue, a release wakes the first waiter, and a full server needs no queue
--SKIPIF--
<?php PHP_OS_FAMILY === 'Linux' or die('skip needs Linux'); ?>
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, MemcachedServer, Peer};

require __DIR__ . '/../support/bootstrap.php';

$memcached = new MemcachedServer(['-M', '-m', '2', '-I', '512k']);
$url = $memcached->url();
$stat = fn (string $name) => preg_match("/STAT $name (\d+)/", $memcached->call('stats'), $match) ? (int) $match[1] : 0;
$commands = fn () => $stat('cmd_get') + $stat('cmd_set') + $stat('delete_hits');
$costOfCycles = function (MemcacheLock $lock) use ($commands): int {
    $before = $commands();
    array_map(fn () => $lock->synchronized(fn () => null), range(1, 10));
    return $commands() - $before;
};

$lock = new MemcacheLock('key', $url, ttl: 600);
Expect::same(40, $costOfCycles($lock), 'an add, two reads and a delete each');

$waiter = new Peer();
$lock->lock();
$waiter->begin(function () use ($url) {
    return (new MemcacheLock('key', $url))->synchronized(fn () => true);
});
$waiter->awaitWait();
Clock::until(fn () => $stat('cmd_set') > 20, 'the waiter to be first');
$waiter->process->signal(SIGSTOP);
$lock->unlock();
// Only a wake-up that was delivered tells this process that somebody waits.
$lock->lock();
Expect::matches('/^(\+\w{8}){2}/', $memcached->get('~distlock~queue:' . hash('sha256', 'key')), 'it went behind');
$waiter->process->signal(SIGCONT);
$lock->unlock();
Expect::true($waiter->result());
$costOfCycles($lock);
Expect::same(40, $costOfCycles($lock), 'after the contention');

$lock = new MemcacheLock('full', $url, ttl: 600);
$lock->lock();
// The list of one waiter: a key of 80 bytes and a record of 9.
$memcached->fill(89);
$waiter->begin(function () use ($url) {
    return (new MemcacheLock('full', $url))->synchronized(fn () => true);
});
$waiter->awaitWait();
Expect::true($waiter->staysBusy(0.1));
Expect::same(null, $memcached->get('~distlock~queue:' . hash('sha256', 'full')));
Expect::true($lock->unlock() && $waiter->result());
echo "done\n";
?>
--EXPECT--
done
