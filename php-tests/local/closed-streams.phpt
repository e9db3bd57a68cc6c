--TEST--
The output of a daemon that closed its standard streams does not end up in a lock file or the table
--FILE--
<?php

use DistLock\Harness\{Expect, Php, TempDir};

require __DIR__ . '/../support/bootstrap.php';

foreach ([false, true] as $memory) {
    $path = TempDir::create();
    [$status] = Php::run(function () use ($path, $memory) {
        ignore_user_abort(true);
        array_map(fclose(...), [STDIN, STDOUT, STDERR]);
        $lock = new CacheLock('key', $path, $memory);
        $lock->lock();
        error_log('a line for the log');
        echo "a line of output\n";
        exit($lock->unlock() ? 0 : 1);
    });
    $fence = (new CacheLock('key', $path, $memory))->synchronized(fn ($lock) => $lock->fence());
    Expect::between(1, (time() + 1) * 1e6, $fence);
    Expect::same(0, $status);
}
echo "done\n";
?>
--EXPECT--
done
