--TEST--
Locks work when the directory of the activity table is read-only or full, or fills up later
--ENV--
NEEDS=root
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

[$path, $locks] = [TempDir::create(), TempDir::create()];
$script = <<<PHP
    \$locks = array_map(fn (\$key) => new CacheLock("\$key", '$locks', true, maxWaiters: 1), range(1, 40));
    echo array_sum(array_map(fn (\$lock) => \$lock->lock(), \$locks)), ' held, ';
    echo count(DistLock\activity()), ' listed, ';
    echo (int) (new CacheLock('1', '$locks', true, maxWaiters: 1))->lock(0.01), ' too many, ';
    echo array_sum(array_map(fn (\$lock) => \$lock->unlock(), \$locks)), ' released';
    PHP;

$mount = ['unshare', '--mount', 'sh', '-c', 'mount -t tmpfs -o "$0" none "$1" && shift && exec "$@"'];

// The header takes 4 KiB, and each block of 12 entries 16 KiB.
foreach (['ro' => 0, 'size=4k' => 0, 'size=12k' => 0, 'size=44k' => 24, 'size=1m' => 40] as $option => $listed) {
    Expect::same(
        [0, "40 held, $listed listed, 0 too many, 40 released"],
        Process::run([...$mount, $option, $path, ...Php::command(['distlock.path' => $path]), '-r', $script]),
        $option,
    );
}
echo "done\n";
?>
--EXPECT--
done
