<?php

declare(strict_types=1);

// An API allows three calls at once, and nine workers want it. Permits need CacheLock, RedisLock or EtcdLock.

use DistLock\Lock;

use function Examples\{inProcesses, lockUrl, scratchDirectory};

require __DIR__ . '/support.php';

$url = lockUrl();
$log = scratchDirectory() . '/calls';

inProcesses(9, function () use ($url, $log): void {
    Lock::for('example:api', $url, permits: 3)->synchronized(function () use ($log): void {
        file_put_contents($log, "+1\n", FILE_APPEND);
        usleep(200_000); // the call
        file_put_contents($log, "-1\n", FILE_APPEND);
    }, wait: 30.0);
});

[$running, $most] = [0, 0];
foreach (file($log) as $change) {
    $running += (int) $change;
    $most = max($most, $running);
}
printf("%d calls, at most %d at once\n", count(file($log)) / 2, $most);
