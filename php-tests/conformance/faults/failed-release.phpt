--TEST--
An automatic release that fails warns, and keeps the result and the exit status
--ENV--
NEEDS=lease proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, TempDir};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied();
$refuse = fn () => $backend->eachProxy(fn ($proxy) => $proxy->refuse());
$heal = fn () => $backend->eachProxy(fn ($proxy) => $proxy->heal());

$lock = $backend->lock('destructor', ttl: 3600);
$lock->lock();
$refuse();
Expect::warns(function () use (&$lock) {
    $lock = null;
}, '127.0.0.1:');

$heal();
$lock = $backend->lock('synchronized', ttl: 3600);
Expect::warns(fn () => Expect::same('result', $lock->synchronized(fn () => $refuse() ? 'result' : '')), '127.0.0.1:');

foreach (['exit' => 7, 'fatal error' => 255] as $way => $status) {
    $heal();
    $remote = $backend->remoteLock($way, ttl: 3600);
    // By the time of the release, PHP 8.1 has closed its standard error.
    touch($log = TempDir::create() . '/log');
    $remote->peer->run(fn () => ini_set('error_log', $log));
    $remote->lock();
    $refuse();
    $remote->peer->begin(fn () => $way === 'exit' ? exit(7) : eval('function strlen() {}'));
    Expect::same($status, $remote->process->wait(), $way);
    $output = $remote->peer->output() . file_get_contents($log);
    Expect::matches('/Warning: .*127\.0\.0\.1:/', $output, $way);
    Expect::lacks('Uncaught', $output, $way);
}
echo "done\n";
?>
--EXPECT--
done
