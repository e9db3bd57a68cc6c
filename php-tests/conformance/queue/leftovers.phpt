--TEST--
Whatever killed holders and waiters leave on Redis expires
--ENV--
NEEDS=lease wakeup redis
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Queue, RedisServer, RemoteLock};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$store = $backend->stores[0];
$servers = $store->nodes ?? $backend->stores;
$keys = fn () => array_merge(...array_map(fn (RedisServer $server) => $server->keys(), $servers));
$options = ['ttl' => Clock::scaled(1.5), 'renew' => true];

$cases = [['written', 'lock', []], ['read', 'lockShared', []]];
if ($backend->has('permits')) {
    $cases[] = ['counted', 'lock', ['permits' => 2]];
}
$doomed = [];
foreach ($cases as [$key, $method, $more]) {
    for ($holders = $more['permits'] ?? 1; $holders > 0; $holders--) {
        $holder = $doomed[] = $backend->remoteLock($key, ...$options, ...$more);
        $holder->$method();
    }
    $doomed[] = Queue::of($backend, $key)->join($backend->remoteLock($key, ...$options, ...$more));
}
$doomed[0]->fence();

$endless = $backend->lock('endless', ttl: INF);
Expect::true($endless->lockShared() && $endless->promote() && $endless->demote() && $endless->unlock());

array_map(fn (RemoteLock $lock) => $lock->process->kill(), array_reverse($doomed));
$isCounter = fn (string $key) => str_starts_with($key, $backend->nameOf('written') . '~distlock~fence:');
Clock::until(fn () => !in_array(false, array_map($isCounter, $keys())), 'all but the fencing counter to expire');

$keeper = current(array_filter($servers, fn (RedisServer $server) => $server->keys()));
Expect::between(86000, 86400, $keeper->call('TTL', $keys()[0]));
echo "done\n";
?>
--EXPECT--
done
