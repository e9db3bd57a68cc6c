--TEST--
Links, FIFOs and directories in a lock file's place are errors, and no other file is written
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

file_put_contents($data = TempDir::create() . '/data', 'precious data');
$keyFile = hash('sha256', 'key') . '.distlock';

foreach ([$keyFile => false, 'distlock-1.table' => true] as $name => $memory) {
    foreach (
        [
            ['symbolic link', fn ($path) => symlink($data, $path)],
            ['symbolic link', fn ($path) => symlink("$data.missing", $path)],
            ['not a regular file', fn ($path) => posix_mkfifo($path, 0666)],
            ['Is a directory', fn ($path) => mkdir($path)],
        ] as [$cause, $plant]
    ) {
        $plant(($directory = TempDir::create()) . "/$name");
        $lock = new CacheLock('key', $directory, $memory);
        Expect::contains($name, Expect::throws(BackendException::class, $lock->lock(...), $cause)->getMessage());
        Expect::throws(BackendException::class, $lock->isLocked(...), $cause);
    }
    $lock = new CacheLock('key', $data, $memory);
    Expect::throws(BackendException::class, $lock->lock(...), 'Not a directory');
    Expect::throws(ValueError::class, fn () => new CacheLock('key', "/tmp/a\0b", $memory), 'path');
}

link($data, ($directory = TempDir::create()) . "/$keyFile");
link($data, "$directory/distlock-1.table");
$lock = new CacheLock('key', $directory);
Expect::true($lock->lock());
$waiter = new CacheLock('key', $directory);
Expect::false($waiter->lock(0.02));
Expect::throws(BackendException::class, $lock->fence(...), 'damaged');
Expect::true($lock->unlock());
$lock = new CacheLock('key', $directory, true);
Expect::throws(BackendException::class, $lock->lock(...), 'damaged');

Expect::same('precious data', file_get_contents($data));
Expect::false(file_exists("$data.missing"));
echo "done\n";
?>
--EXPECT--
done
