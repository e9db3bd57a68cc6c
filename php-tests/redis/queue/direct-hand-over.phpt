--TEST--
A release writes the next waiter's whole hold, unless that waiter must ask the server in any case
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisQueue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start('redis');
[$redis, $proxied, $name] = [$backend->stores[0], $backend->proxied(), $backend->nameOf('key')];
[$link, $queue] = [$proxied->proxies[0], RedisQueue::of($backend, 'key')];

foreach ([['lock', 1], ['lockShared', 1], ['lock', 2]] as [$method, $permits]) {
    $holders = array_map(fn () => $backend->lock('key', permits: $permits), range(1, $permits));
    $waiter = $proxied->remoteLock('key', permits: $permits, retryInterval: 3600);
    // On a busy machine, a waiter may be too late for its look, and then gets only a reservation.
    Clock::until(function () use ($holders, $waiter, $method, $queue, $link, $redis, $name): bool {
        array_map(fn ($holder) => $holder->lock(), $holders);
        $waiter->begin($method);
        $queue->await(1);
        $link->holdRequests();
        array_map(fn ($holder) => $holder->unlock(), $holders);
        $needsNoRequest = !$waiter->peer->staysBusy(0.3);
        $link->heal();
        Expect::true($waiter->result());
        $stored = $redis->call('PTTL', $name) / 1000;
        Expect::between(20, $stored, $waiter->remaining(), 'the certain part of the lease');
        Expect::true($waiter->unlock());
        Expect::same(0, $redis->call('EXISTS', $name));
        return $needsNoRequest;
    }, "a direct hand-over to $method with $permits permits");
}

$lock = $backend->lock('key');
foreach ([['renew' => false], ['ttl' => 31], ['ttl' => INF], ['token' => 'job'], ['maxHold' => 60]] as $options) {
    $lock->lock();
    $waiter = $queue->join($backend->remoteLock('key', ...$options));
    $waiter->process->freeze();
    $lock->unlock();
    $stored = $redis->call('PTTL', $name);
    Expect::true($stored <= 1000 && $stored !== -1, 'only a reservation, with ' . key($options));
    $waiter->process->thaw();
    Expect::true($waiter->result() && $waiter->unlock());
}
echo "done\n";
?>
--EXPECT--
done
