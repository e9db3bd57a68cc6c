--TEST--
Locks work under a limit on file size that leaves no room for the activity table
--ENV--
NEEDS=native
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

// qemu itself writes a larger file, to stand in for /proc/self/maps.
$php = ['prlimit', '--fsize=1000', ...Php::command(['distlock.path' => TempDir::create()])];
$cycle = '$lock = new CacheLock("k"); echo $lock->lock() + $lock->unlock();';
Expect::same([0, '2'], Process::run([...$php, '-r', $cycle]));
echo "done\n";
?>
--EXPECT--
done
