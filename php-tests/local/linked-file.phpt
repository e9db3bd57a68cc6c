--TEST--
A lock file with a second name, which is never written, gives no fencing token twice
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$path = TempDir::create();
touch($file = "$path/" . hash('sha256', 'key') . '.distlock');
link($file, "$path/backup");
$fence = fn () => (new CacheLock('key', $path))->synchronized(fn ($lock) => $lock->fence());
Expect::between($fence() + 1, INF, $fence());

$aheadOfClock = (time() + 3600) * 1000000;
file_put_contents($file, pack('P', $aheadOfClock));
Expect::throws(BackendException::class, $fence, 'hard link');
unlink("$path/backup");
Expect::same([$aheadOfClock + 1, $aheadOfClock + 2], [$fence(), $fence()]);
echo "done\n";
?>
--EXPECT--
done
