--TEST--
Long names and values of an application's keys do not matter
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$redis = $backend->stores[0];
$redis->call('EVAL', "for i = 1, 1000 do redis.call('SET', 'lock:' .. i .. string.rep('n', 3000), 1) end", 0);
$redis->set('lock:' . str_repeat('n', 3 << 20), '1');
[$kept, $overwritten] = [$backend->lock('kept'), $backend->lock('overwritten')];
Expect::true($kept->tryLock() && $overwritten->tryLock());
$redis->set($backend->nameOf('overwritten'), str_repeat('v', 3 << 20));

Expect::same(1, count([...DistLock\locks($redis->url())]));
Expect::true($backend->lock('overwritten')->isLocked());
Clock::until(fn () => $overwritten->remaining() === 0.0, 'the loss', Clock::scaled(8));
Expect::lost($overwritten);
Expect::true($kept->unlock());
echo "done\n";
?>
--EXPECT--
done
