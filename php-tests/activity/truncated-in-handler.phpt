--TEST--
PHP lives on when a signal handler is the first to touch an activity table that was cut short
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$endings = ['unlocked' => fn (ArrayObject $locks) => $locks[0]->unlock(), 'freed' => fn ($locks) => $locks[0] = null];
foreach ($endings as $case => $end) {
    ini_set('distlock.path', $path = TempDir::create());
    $locks = new ArrayObject([new CacheLock('key', $path)]);
    $locks[0]->lock();
    Expect::true(ftruncate(fopen(glob("$path/*.activity")[0], 'r+'), 0));
    pcntl_signal(SIGUSR1, fn () => $end($locks));
    posix_kill(getmypid(), SIGUSR1);
    pcntl_signal_dispatch();
    Expect::false((new CacheLock('key', $path))->isLocked(), $case);
}
echo "done\n";
?>
--EXPECT--
done
