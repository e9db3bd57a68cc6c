--TEST--
Locks work whatever happens to the activity table, and a new table replaces a deleted or truncated one
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, Expect, TempDir};

use function DistLock\{activity, metrics};

require __DIR__ . '/../support/bootstrap.php';

$locks = TempDir::create();
$name = 'distlock-1.' . posix_geteuid() . '.activity';
$expectWorkingLocks = function (string $case) use ($locks): void {
    [$first, $second] = [new CacheLock('k', $locks), new CacheLock('k', $locks, maxWaiters: 5)];
    Expect::true($first->lock(), $case);
    Expect::false($second->lock(0.01), $case);
    Expect::different(null, $second->holder(), $case);
    Expect::true($first->unlock() && $second->lock(1) && $second->unlock(), $case);
};

$mishaps = [
    'deleted file' => fn (string $path) => unlink("$path/$name"),
    'deleted directory' => fn (string $path) => TempDir::remove($path),
    'truncated' => fn (string $path) => ftruncate(fopen("$path/$name", 'r+'), 0),
    'cut short' => fn (string $path) => ftruncate(fopen("$path/$name", 'r+'), 5000),
    'overwritten' => fn (string $path) => fwrite(fopen("$path/$name", 'r+'), str_repeat("\xff", 50000)),
];
$probes = [];
foreach ($mishaps as $case => $mishap) {
    ini_set('distlock.path', $path = TempDir::create());
    $held = new CacheLock('held', $locks);
    $held->lock();
    $mishap($path);
    $expectWorkingLocks($case);
    Expect::same([], activity(), $case);
    Expect::contains('distlock_holds{backend="file"} 0', metrics(), $case);
    Expect::true($held->unlock(), $case);
    $probes[$case] = [$path, $held];
}
foreach ($probes as $case => [$path, $lock]) {
    ini_set('distlock.path', $path);
    Clock::until(fn () => $lock->synchronized(fn () => activity()), "an entry after: $case");
}

$obstacles = [
    'it is a symbolic link' => fn (string $file) => symlink("$locks/target", $file),
    'it is not a regular file' => fn (string $file) => posix_mkfifo($file, 0600),
    'it is not private' => fn (string $file) => touch($file) && chmod($file, 0644),
    'is not private' => fn (string $file) => touch($file) && chmod($file, 0600) && link($file, "$file.2"),
    'Not a directory' => fn (string $file) => rmdir(dirname($file)) && touch(dirname($file)),
];
foreach ($obstacles as $reason => $obstruct) {
    ini_set('distlock.path', $path = TempDir::create());
    $obstruct("$path/$name");
    $expectWorkingLocks($reason);
    Expect::throws(BackendException::class, activity(...), $reason);
    Expect::same(0, (int) @filesize("$path/$name"), $reason);
}

ini_set('distlock.path', $path = TempDir::create() . '/missing');
Expect::same([[], false], [activity(), file_exists($path)], 'looking makes no file');
echo "done\n";
?>
--EXPECT--
done
