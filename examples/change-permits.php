<?php

declare(strict_types=1);

// A limit goes from two calls at once to four, while old and new code run side by side.
//
// Callers that disagree on the permits of one key get an exception, so the new number needs a new key. Switching
// keys in one deploy would allow 2 + 4 calls. So the first deploy takes a permit of both keys, and the second
// drops the old one. All running code then always has one key in common. Lowering a limit works the same way.
// Permits need CacheLock, RedisLock or EtcdLock.

use DistLock\Lock;
use DistLock\MultiLock;

use function Examples\{callApi, describeCalls, inProcesses, lockUrl, scratchDirectory};

require __DIR__ . '/support.php';

$url = lockUrl();

$old = fn (): Lock => Lock::for('example:limit:2', $url, permits: 2);
$new = fn (): Lock => Lock::for('example:limit:4', $url, permits: 4);
$both = fn (): MultiLock => new MultiLock($old(), $new());

// The second deploy must not begin until the first has reached every worker.
foreach (['First' => [$old, $both], 'Second' => [$both, $new]] as $deploy => $releases) {
    $log = scratchDirectory() . '/calls';

    inProcesses(8, function (int $worker) use ($releases, $log): void {
        $releases[$worker % 2]()->synchronized(fn () => callApi($log), wait: 30.0);
    });

    echo "$deploy deploy: ", describeCalls($log), "\n";
}
