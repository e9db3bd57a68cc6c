<?php

declare(strict_types=1);

// A web request takes a lock and queues a job; the worker that runs the job releases it.
// Needs a lock with a lease, so a Redis or a Memcached in LOCK_URL.

use DistLock\Lock;

use function Examples\{inProcesses, scratchDirectory, serverUrl};

require __DIR__ . '/support.php';

$url = serverUrl();
$queue = scratchDirectory() . '/job';

$request = function () use ($url, $queue): void {
    $lock = Lock::for('example:export:42', $url);
    if (!$lock->tryLock()) {
        echo "Request: an export is under way already\n";
        return;
    }
    // Nothing renews a detached lock, so its lease must cover the time in the queue.
    file_put_contents($queue, json_encode(['key' => $lock->key(), 'token' => $lock->detach(ttl: 60.0)]));
    echo "Request: queued the export\n";
};

$worker = function () use ($url, $queue): void {
    $job = json_decode(file_get_contents($queue));
    $lock = Lock::for($job->key, $url);
    if (!$lock->resume($job->token)) {
        echo "Worker: the job has expired, or another worker took it\n";
        return;
    }
    try {
        echo "Worker: exporting\n";
    } finally {
        $lock->unlock();
    }
};

inProcesses(1, $request);
inProcesses(1, $request);
// The queue delivers the job twice.
inProcesses(2, $worker);
