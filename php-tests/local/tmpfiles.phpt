--TEST--
A directory in use has the shared flock for which systemd-tmpfiles passes over it
--SKIPIF--
<?php PHP_OS_FAMILY === 'Linux' or die('skip needs Linux'); ?>
--FILE--
<?php

use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

foreach ([false, true] as $memory) {
    $lock = new CacheLock('key', $path = TempDir::create() . '/locks', $memory);
    Expect::true($lock->lock());
    Expect::false(flock(fopen($path, 'r'), LOCK_EX | LOCK_NB));
    Expect::true(flock(fopen($path, 'r'), LOCK_SH | LOCK_NB));
}
echo "done\n";
?>
--EXPECT--
done
