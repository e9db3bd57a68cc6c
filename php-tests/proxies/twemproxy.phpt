--TEST--
Locks work through twemproxy, on Redis and on Memcached
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, MemcachedServer, RedisServer, TwemproxyServer};

require __DIR__ . '/../support/bootstrap.php';

$pools = [
    'redis' => [fn () => new RedisServer(password: 'pw'), ['redis_auth' => 'pw']],
    'memcached' => [fn () => new MemcachedServer(), []],
];
foreach ($pools as $name => [$start, $settings]) {
    $shards = [$start(), $start()];
    $backend = new Backend($name, [(new TwemproxyServer($shards, $settings))->url()], $shards);
    $stored = fn ($key) => $shards[0]->get($key) ?? $shards[1]->get($key);

    $lock = $backend->lock('key', ttl: 600);
    $waiter = $backend->remoteLock('key', ttl: 600);
    Expect::true($lock->tryLock() && $lock->extend(900) && $lock->isHeld(), $name);
    Expect::same($lock->token(), $stored('key'), $name);
    Expect::same($lock->token(), $backend->lock('key')->holder()->token, $name);
    Expect::false($waiter->lock(0.1), $name);
    $waiter->beginWait('lock', Clock::patience());
    Expect::true($lock->unlock() && $waiter->result(), $name);

    $token = $waiter->detach(600);
    Expect::true($lock->resume($token), $name);
    Expect::false($waiter->resume($token), $name);
    Expect::true($waiter->forceUnlock() && $waiter->tryLock(), $name);
    Expect::lost($lock, "$name: a former holder releases nothing");
    Expect::true($waiter->unlock(), $name);
    Expect::same(null, $stored('key'), $name);

    // The proxy keeps its clients' connections, while a restarted Memcached issues the same CAS again.
    $restart = fn () => array_map(fn ($shard) => $shard->restart(), $shards);
    $restart();
    $lock->lock();
    $restart();
    Expect::true($waiter->tryLock(), $name);
    Expect::lost($lock, "$name: after a restart");
    Expect::true($waiter->isHeld(), $name);

    $ttl = Clock::scaled(1.5);
    $renewed = $backend->lock('renewed', ttl: $ttl, renew: true);
    $renewed->lock();
    Expect::false($backend->canLock('renewed', 1.2 * $ttl), $name);
    Expect::true($renewed->unlock() && $waiter->unlock(), $name);

    array_map(fn ($shard) => $shard->kill(), $shards);
    Expect::throws(BackendException::class, $lock->tryLock(...), 'Connection re', $name);
}
echo "done\n";
?>
--EXPECT--
done
