--TEST--
A worker with a few locks maps under 64 KiB of the table, however many others use it
--FILE--
<?php

use DistLock\Harness\{Expect, Peer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', $path = TempDir::create());
$many = array_map(fn (int $number) => new CacheLock("many $number", memory: true), range(1, 500));
array_map(fn (CacheLock $lock) => $lock->lock(), $many);

$maps = (new Peer(['distlock.path' => $path]))->run(function () {
    foreach (range(1, 5) as $number) {
        $locks[$number] = new CacheLock("few $number", maxWaiters: 4);
        $locks[$number]->lock();
    }
    return file_get_contents('/proc/self/smaps');
});
Expect::same(1, preg_match_all('/\.activity$.*?^Rss: +(\d+) kB/ms', $maps, $found));
Expect::between(4, 32, (int) $found[1][0]);
array_map(fn (CacheLock $lock) => $lock->unlock(), $many);
echo "done\n";
?>
--EXPECT--
done
