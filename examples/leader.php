<?php

declare(strict_types=1);

// Three daemons run, and only the one that holds the lock sends messages. When it dies, another takes over.

use DistLock\BackendException;
use DistLock\Lock;
use DistLock\LostException;

use function Examples\{crash, inProcesses, lockUrl, scratchDirectory};

require __DIR__ . '/support.php';

$url = lockUrl();
touch($sent = scratchDirectory() . '/sent');

inProcesses(3, function (int $daemon) use ($url, $sent): void {
    // The lease is how long a dead leader blocks the others, and how long an outage a live one can outlast.
    $leadership = Lock::for('example:leader', $url, ttl: 3.0);
    $hasWork = fn (): bool => count(file($sent)) < 4; // a real daemon runs until it is told to stop

    while ($hasWork()) {
        try {
            // A standby waits here. The limit only lets it look at the loop's condition again.
            if (!$leadership->lock(wait: 1.0) || !$hasWork()) {
                continue;
            }
            echo "Daemon $daemon leads\n";
            // A leader that was paused or cut off may have been replaced, so it asks before each step.
            while ($hasWork() && $leadership->isHeld()) {
                $message = count(file($sent)) + 1;
                file_put_contents($sent, "$message\n", FILE_APPEND);
                if ($message === 2) {
                    echo "The leader crashes\n";
                    crash();
                }
            }
        } catch (BackendException $outage) {
            echo "Daemon $daemon stands by: {$outage->getMessage()}\n";
            sleep(1);
        } finally {
            try {
                $leadership->unlock();
            } catch (BackendException | LostException) {
                // The lease frees it, or has done so.
            }
        }
    }
});

echo 'Sent messages ', implode(', ', file($sent, FILE_IGNORE_NEW_LINES)), "\n";
