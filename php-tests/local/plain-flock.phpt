--TEST--
A file lock and a plain flock() on its file exclude each other; the table is a separate lock
--SKIPIF--
<?php PHP_OS_FAMILY === 'Linux' or die('skip needs Linux'); ?>
--FILE--
<?php

use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$path = TempDir::create();
$lock = new CacheLock('key', "$path//./", prefix: 'app:');
Expect::false($lock->isLocked());
Expect::false((new CacheLock('key', $path, true))->isLocked());
Expect::same([], glob("$path/*"), 'looking makes no file');

Expect::true($lock->lock());
$file = fopen("$path/" . hash('sha256', 'app:key') . '.distlock', 'r');
Expect::false(flock($file, LOCK_SH | LOCK_NB));
$inMemory = new CacheLock('app:key', $path, true);
Expect::true($inMemory->tryLock());

Expect::true($lock->demote());
Expect::false(flock($file, LOCK_EX | LOCK_NB));
Expect::true($lock->unlock());
Expect::true(flock($file, LOCK_EX | LOCK_NB));
Expect::true($lock->isLocked());
Expect::false($lock->tryLockShared());
echo "done\n";
?>
--EXPECT--
done
