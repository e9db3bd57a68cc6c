--TEST--
A member without a majority gives no answer, even while it believes that it leads
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, EtcdCluster, Expect};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new EtcdCluster(partitions: true);
[$leader, $second, $third] = $cluster->leaderFirst();
[$deposed, $majority] = [$cluster->backend($leader), $cluster->backend($second, $third)];
$ttl = Clock::scaled(4);
[$long, $renewed] = [$deposed->remoteLock('long', ttl: 600), $deposed->lock('renewed', ttl: $ttl, renew: true)];
$calls = array_map(fn () => $deposed->remoteLock('free'), array_flip(['tryLock', 'isLocked', 'forceUnlock']));
array_map(fn ($lock) => $lock->isLocked(), $calls);
Expect::true($long->lock() && $renewed->lock());

$cluster->isolate($leader);
$certainUntil = Clock::now() + $ttl;
$long->begin('isHeld');
array_map(fn ($lock, string $method) => $lock->begin($method), $calls, array_keys($calls));
Clock::until(fn () => $renewed->remaining() === 0.0, 'the hold to be lost');
Expect::between(0, $certainUntil + Clock::scaled(1), Clock::now(), 'no renewal counted');
foreach ($calls + ['isHeld' => $long] as $method => $lock) {
    Expect::throws(BackendException::class, $lock->result(...), $leader->address(), $method);
}
$successor = $majority->lock('long');
Expect::true($majority->canLock('renewed', Clock::patience()));
Expect::true($successor->forceUnlock() && $successor->lock());
Expect::throws(BackendException::class, fn () => $long->isHeld(), $leader->address());

$cluster->isolate();
$deposed->stores[0]->client()->call('kv/range', ['key' => 'eA==']);
Expect::same([false, true], [$long->isHeld(), $successor->unlock()]);
Expect::lost($renewed);
Expect::true($majority->canLock('free', Clock::patience()), 'the attempt that failed left nothing');
echo "done\n";
?>
--EXPECT--
done
