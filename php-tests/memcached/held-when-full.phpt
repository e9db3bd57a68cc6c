--TEST--
A full Memcached under writes evicts an idle item, and keeps a held one
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, MemcachedServer};

require __DIR__ . '/../support/bootstrap.php';

$memcached = new MemcachedServer(['-m', '2', '-I', '512k']);
$backend = new Backend('memcached', [$memcached->url()], [$memcached]);
($lock = $backend->lock('held', ttl: 600))->lock();
$memcached->set('lock:idle', $lock->token());

// Only items of the lock's own size push it out. The server has room for some 14,000.
$item = ' 0 0 ' . strlen($lock->token()) . " noreply\r\n{$lock->token()}";
$set = fn (int $number) => sprintf('set %09d', $number) . $item;
$evictions = fn () => (int) explode('STAT evictions ', $memcached->call('stats'))[1];
for ($first = 0; $evictions() < 20000; $first += 500) {
    $memcached->call(implode("\r\n", array_map($set, range($first, $first + 499))));
    Clock::pass(Clock::scaled(0.06));
}
Expect::same([null, $lock->token()], [$memcached->get('lock:idle'), $memcached->get('lock:held')]);
Expect::true(!$backend->remoteLock('held')->tryLock() && $lock->unlock());
echo "done\n";
?>
--EXPECT--
done
