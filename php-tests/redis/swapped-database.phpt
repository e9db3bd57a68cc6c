--TEST--
SWAPDB brings another database's marker, which does not count
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis')->withOptions('grace=' . Clock::scaled(2));
$redis = $backend->stores[0];
Expect::true((new Backend('redis', ["{$redis->url()}/1?grace=0.01"], []))->canLock('key'));
[$holder, $rival] = [$backend->lock('key'), $backend->remoteLock('key')];
$holder->lock();

$redis->call('SWAPDB', 0, 1);
Expect::false($rival->tryLock());
Expect::true($holder->unlock());
echo "done\n";
?>
--EXPECT--
done
