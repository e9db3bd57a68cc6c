<?php

declare(strict_types=1);

// An API allows three calls at once, and nine workers want it. Permits need CacheLock, RedisLock or EtcdLock.

use DistLock\Lock;

use function Examples\{callApi, describeCalls, inProcesses, lockUrl, scratchDirectory};

require __DIR__ . '/support.php';

$url = lockUrl();
$log = scratchDirectory() . '/calls';

inProcesses(9, function () use ($url, $log): void {
    Lock::for('example:api', $url, permits: 3)->synchronized(fn () => callApi($log), wait: 30.0);
});

echo describeCalls($log), "\n";
