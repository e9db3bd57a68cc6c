--TEST--
A killed holder wakes the waiter behind a killed one, though its forked child lives on
--SKIPIF--
<?php PHP_OS_FAMILY === 'Linux' or die('skip needs Linux'); ?>
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Cleanup, Expect};

require __DIR__ . '/../support/bootstrap.php';

foreach (['file', 'memory'] as $name) {
    foreach (['lock', 'lockShared'] as $method) {
        $backend = Backend::start($name);
        $holder = $backend->remoteLock('key');
        Expect::true($holder->$method());
        Expect::same($holder->process->pid, $backend->lock('key')->holder()->pid);
        $child = $holder->peer->run(fn () => pcntl_fork() ?: exit(sleep(120)));
        Cleanup::add(fn () => posix_kill($child, SIGKILL));

        $doomed = $backend->remoteLock('key');
        $doomed->beginWait('lock');
        $waiter = $backend->remoteLock('key', retryInterval: 600);
        $waiter->beginWait('lock');
        $doomed->process->kill();
        $holder->process->kill();
        Expect::true($waiter->result());
        Expect::true(posix_kill($child, 0));
    }
}
echo "done\n";
?>
--EXPECT--
done
