<?php

declare(strict_types=1);

// A job that must not overlap with its previous run. The lock is renewed for as long as the job takes,
// and a run that crashes does not block the next one for long.

use DistLock\Lock;

use function Examples\{inProcesses, lockUrl};

require __DIR__ . '/support.php';

$url = lockUrl();

$run = function (string $name, callable $job) use ($url): void {
    $lock = Lock::for('example:cron:import', $url);
    if (!$lock->tryLock()) {
        echo "$name: skipped, the previous run is still going\n";
        return;
    }
    try {
        echo "$name: importing\n";
        $job();
    } finally {
        $lock->unlock();
    }
};

// The first run takes so long that cron starts the second meanwhile.
$run('10:00', fn () => inProcesses(1, fn () => $run('10:01', fn () => null)));
$run('10:02', fn () => null);
