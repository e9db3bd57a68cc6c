<?php

declare(strict_types=1);

// The crontab of three hosts starts a short job at nearly the same time, and it must run only once.
// A plain lock would be free again when the slowest host arrives. With minHold it stays taken.

use DistLock\Lock;

use function Examples\{inProcesses, serverUrl};

require __DIR__ . '/support.php';

$url = serverUrl();
$key = 'example:cron:newsletter';

foreach (['web1', 'web2', 'web3'] as $host) {
    inProcesses(1, function () use ($key, $url, $host): void {
        // Longer than the hosts' clocks differ, and shorter than the period, which is five minutes here.
        $lock = Lock::for($key, $url, minHold: 4 * 60);
        if (!$lock->tryLock()) {
            echo "$host: skipped, the job has run in this period\n";
            return;
        }
        try {
            echo "$host: sending the newsletter\n";
        } finally {
            $lock->unlock();
        }
    });
}

// Only so that you can run the example again at once.
Lock::for($key, $url)->forceUnlock();
