--TEST--
A MultiLock works up to its limit, and a value of any length can be inspected
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\MultiLock;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$memory = Backend::start('memory');
$locks = array_map(fn ($number) => $memory->lock("key $number"), range(0, 1000));
Expect::throws(ValueError::class, fn () => new MultiLock(...$locks), '1 to 1000 locks');
Expect::true((new MultiLock(...array_slice($locks, 1)))->synchronized(fn ($all) => $all->isHeld()));

$redis = Backend::start('redis')->withOptions('timeout=60');
$lock = $redis->lock('key');
$redis->stores[0]->call('SETRANGE', 'key', 4 << 20, 'x');
Expect::same(32768, strlen($lock->holder()->token), 'only the start of a long value is fetched');
$redis->wipe();
Expect::true($lock->tryLock() && $lock->unlock());
echo "done\n";
?>
--EXPECT--
done
