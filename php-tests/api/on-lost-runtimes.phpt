--TEST--
onLost works with the JIT, under FPM, beside signal handlers, and not in a forked child
--ENV--
NEEDS=pcntl fpm opcache
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, FpmPool, Peer};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$spin = function () use ($backend) {
    $stop = fn () => throw new DomainException();
    $lock = $backend->lock('key', ttl: 1, renew: false, onLost: $stop);
    try {
        $lock->lock();
        for ($count = 0;; $count ^= 1) {
        }
    } catch (DomainException) {
        echo 'stopped';
    }
};
foreach (['tracing', 'function'] as $mode) {
    $jit = ['opcache.enable_cli' => '1', 'opcache.jit' => $mode, 'opcache.jit_buffer_size' => '16M'];
    $peer = new Peer($jit + ['opcache.file_update_protection' => '0']);
    $file = __DIR__ . '/../support/processes/endless-work.php';
    $compiled = function () use ($backend, $file) {
        $lock = $backend->lock('key', ttl: 1, renew: false, onLost: fn () => throw new DomainException());
        try {
            $lock->synchronized(require $file);
        } catch (DomainException) {
            return opcache_get_status()['jit']['on'] && opcache_is_script_cached(realpath($file));
        }
    };
    Expect::true($peer->run($compiled), $mode);
}

$pool = new FpmPool();
Expect::same(['stopped', 'stopped'], [$pool->run($spin), $pool->run($spin)]);

$log = new ArrayObject();
pcntl_async_signals(true);
pcntl_signal(SIGUSR1, fn () => $log[] = 'signal');
$lock = $backend->lock('forked', onLost: fn () => $log[] = 'lost');
$lock->lock();
posix_kill(getmypid(), SIGUSR1);
$child = pcntl_fork();
if ($child === 0) {
    $backend->lock('forked')->forceUnlock();
    $own = $backend->lock('own', ttl: 1, renew: false, onLost: fn () => $log[] = 'own');
    $own->lock();
    Clock::until(fn () => count($log) > 1, 'the loss in the child');
    posix_kill(getmypid(), $log->getArrayCopy() === ['signal', 'own'] ? SIGKILL : SIGTERM);
}
Clock::until(fn () => count($log) > 1, 'the loss in the parent');
pcntl_waitpid($child, $status);
Expect::same([['signal', 'lost'], SIGKILL], [$log->getArrayCopy(), pcntl_wtermsig($status)]);
echo "done\n";
?>
--EXPECT--
done
