--TEST--
With few descriptors the table keeps 10,000 holds, and files run out with an error that loses none
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$path = TempDir::create();
class_exists(Expect::class);
posix_setrlimit(POSIX_RLIMIT_NOFILE, 256, (int) posix_getrlimit()['hard openfiles']);
$held = [];
$takeAll = function (bool $memory) use ($path, &$held) {
    for ($number = 0; $number < 10000; $number++) {
        $lock = new CacheLock("key $number", $path, $memory);
        Expect::true($lock->tryLock());
        $held[] = $lock;
    }
};

$takeAll(true);
Expect::throws(BackendException::class, fn () => $takeAll(false), '(os error 24)');
Expect::between(10200, 10256, count($held));
Expect::same($held, array_filter($held, fn ($lock) => $lock->unlock()));
Expect::true((new CacheLock('one more', $path))->synchronized(fn () => true));
echo "done\n";
?>
--EXPECT--
done
