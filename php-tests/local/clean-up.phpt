--TEST--
Lock files and descriptors stay few, and a sweep takes nothing that is in use or is not ours
--SKIPIF--
<?php PHP_OS_FAMILY === 'Linux' or die('skip needs Linux'); ?>
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

// A sweep comes by chance. This many files take 1,000 misses in a row, at odds of 1 in 10^13.
const FEW = 1100;

$path = TempDir::create();
$count = fn () => count(glob("$path/*.distlock"));
touch("$path/ad.distlock");
touch("$path/cafe.lock");
$held = new CacheLock('held', $path);
$held->lock();
$aheadOfClock = (time() + 3600) * 1000000;
file_put_contents("$path/" . hash('sha256', 'fenced') . '.distlock', pack('P', $aheadOfClock));

$descriptors = count(scandir('/proc/self/fd'));
for ($number = 0; $number < 5000; $number++) {
    $lock = new CacheLock("../$number\0/", $path);
    Expect::true($lock->lock() && $lock->unlock());
}
Expect::between(1, FEW, $count(), 'after one process');
Expect::between(0, $descriptors + 8, count(scandir('/proc/self/fd')));

for ($process = 0; $process < 300; $process++) {
    if (($pid = pcntl_fork()) === 0) {
        $locks = array_map(fn ($number) => new CacheLock("$process:$number", $path), range(1, 8));
        array_map(fn ($lock) => $lock->lock(), $locks);
        posix_kill(getmypid(), SIGKILL);
    }
    pcntl_waitpid($pid, $status);
}
Expect::between(1, FEW, $count(), 'after killed holders');

Expect::true($held->unlock());
Expect::true(file_exists("$path/ad.distlock") && file_exists("$path/cafe.lock"));
Expect::same($aheadOfClock + 1, (new CacheLock('fenced', $path))->synchronized(fn ($lock) => $lock->fence()));
echo "done\n";
?>
--EXPECT--
done
