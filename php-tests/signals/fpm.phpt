--TEST--
An FPM worker that a reload, a stop or request_terminate_timeout ends cuts its leases
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, FpmPool, Signalled};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$begin = function (FpmPool $pool, string $key) use ($backend) {
    // PHP resets its signal handlers for each request, so this is the worker's second.
    $pid = (int) $pool->run(fn () => $backend->canLock("$key first") && print getmypid());
    $request = $pool->begin(function () use ($backend, $key) {
        $lock = $backend->lock($key, ttl: Signalled::TTL);
        $lock->lock();
        echo 'held';
        flush();
        // A reload's SIGQUIT ends one sleep.
        while (true) {
            sleep(100);
        }
    });
    $request->await('held');
    return [$pid, $request];
};

// Docker's image stops FPM with SIGQUIT. After SIGTERM, FPM by default follows its own SIGTERM with SIGKILL at once.
$endings = [
    'reload' => [SIGUSR2, []],
    'docker stop' => [SIGQUIT, []],
    'systemctl stop' => [SIGTERM, ['[global]', 'process_control_timeout = 1s']],
];
foreach ($endings as $name => [$signal, $config]) {
    $key = Signalled::inTime(function (string $key) use ($begin, $signal, $config, &$request) {
        $pool = new FpmPool(ini: ['zend.signal_check' => 1], config: $config);
        [$worker, $request] = $begin($pool, $key);
        $master = (int) explode(' ', strrchr(file_get_contents("/proc/$worker/stat"), ')'))[2];
        return [$worker, fn () => posix_kill($master, $signal)];
    });
    Expect::between(0.1, 2, Signalled::leaseOf($backend, $key), $name);
}

$pool = new FpmPool(config: ['request_terminate_timeout = 1s']);
$key = Signalled::inTime(function (string $key) use ($begin, $pool, &$request) {
    [$worker, $request] = $begin($pool, $key);
    Clock::until(fn () => str_contains($pool->log(), "child $worker, script"), 'the timeout');
    return [$worker, fn () => null];
});
Expect::between(0.1, 2, Signalled::leaseOf($backend, $key), 'request_terminate_timeout');
Clock::until(fn () => str_contains($pool->log(), 'exited on signal 15 (SIGTERM)'), 'the same status');
echo "done\n";
?>
--EXPECT--
done
