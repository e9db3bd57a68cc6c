<?php

declare(strict_types=1);

// A queue retries a failed job with its original payload. A plain resume() would have replaced the token in it,
// and released the lock at the failure. With keepToken the lock stays taken until an attempt succeeds.
// Needs a lock with a lease, so a Redis or a Memcached in LOCK_URL.

use DistLock\Lock;

use function Examples\{inProcesses, scratchDirectory, serverUrl};

require __DIR__ . '/support.php';

// Nothing renews this lease, so it must cover one attempt and the time in the queue before the next.
$lease = 60.0;
$url = serverUrl();
$queue = scratchDirectory() . '/job';

$request = function () use ($url, $queue, $lease): void {
    $lock = Lock::for('example:retried-export:42', $url);
    if (!$lock->tryLock()) {
        echo "Request: an export is under way already\n";
        return;
    }
    file_put_contents($queue, json_encode(['key' => $lock->key(), 'token' => $lock->detach($lease)]));
    echo "Request: queued the export\n";
};

$worker = function (string $name, callable $export) use ($url, $queue, $lease): void {
    $job = json_decode(file_get_contents($queue));

    // Every worker that has the token can attach, so a second lock keeps two deliveries apart.
    // It is an ordinary one, which a failure or a crash frees.
    $attempt = Lock::for("$job->key:attempt", $url);
    if (!$attempt->tryLock()) {
        echo "$name: another attempt is running\n";
        return;
    }
    try {
        $lock = Lock::for($job->key, $url);
        if (!$lock->resume($job->token, keepToken: true) || !$lock->extend($lease)) {
            echo "$name: the job has finished or expired\n";
            return;
        }
        $export();
        // Only success releases it. Do the same when the queue gives up on the job.
        $lock->unlock();
    } catch (RuntimeException $failure) {
        echo "$name: failed, {$failure->getMessage()}\n";
    } finally {
        $attempt->unlock();
    }
};

$duplicate = fn () => $worker('Duplicate', fn () => print "Duplicate: exporting\n");

inProcesses(1, $request);
inProcesses(1, fn () => $worker('Attempt 1', fn () => throw new RuntimeException('the disk is full')));
inProcesses(1, $request);
inProcesses(1, fn () => $worker('Attempt 2', function () use ($duplicate): void {
    echo "Attempt 2: exporting\n";
    inProcesses(1, $duplicate);
}));
inProcesses(1, $duplicate);
