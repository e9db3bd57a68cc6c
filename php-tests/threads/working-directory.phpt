--TEST--
A relative path starts at the working directory of its own PHP thread
--ENV--
NEEDS=threads
--FILE--
<?php

use DistLock\Harness\{Barrier, EmbedHost, Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$host = new EmbedHost();
foreach ([false, true] as $memory) {
    $directories = array_map(fn () => TempDir::create(), range(1, EmbedHost::THREADS));
    $held = new CacheLock('key', "$directories[0]/locks", $memory);
    $held->lock();
    [$moved, $tried] = [new Barrier(EmbedHost::THREADS), new Barrier(EmbedHost::THREADS)];
    $busy = $host->serve($directories, function ($directory) use ($memory, $moved, $tried) {
        chdir($directory);
        $moved->await();
        $lock = new CacheLock('key', 'locks', $memory);
        echo $lock->tryLock() ? '' : $directory;
        $tried->await();
    });
    Expect::same($directories[0], implode($busy));
    Expect::same($directories, array_filter($directories, fn ($directory) => is_dir("$directory/locks")));
}
echo "done\n";
?>
--EXPECT--
done
