--TEST--
With two of five nodes gone, RedLock still wakes its waiters and serves them all without an error
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Crowd, Expect, RedisQueue};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redlock');
$backend->stores[0]->kill();
$backend->stores[1]->freeze();
$queue = RedisQueue::of($backend, 'key');
$lock = $backend->lock('key');
$waiter = $backend->remoteLock('key', retryInterval: 3600);

// Left alone, the waiter would look again after 0.5 s.
Clock::until(function () use ($lock, $waiter, $queue): bool {
    $lock->lock();
    $queue->join($waiter);
    Clock::pass(0.05);
    Expect::true($lock->unlock() && $waiter->result() && $waiter->unlock());
    return $waiter->waited() < 0.4 && $waiter->attempts() <= 3;
}, 'a wake-up');

$crowd = new Crowd($backend, 'key', ['lock', 'lock', 'lock', 'lock', 'fence', 'fence', 'read', 'read']);
$crowd->awaitTurns(20);
$crowd->stop();
echo "done\n";
?>
--EXPECT--
done
