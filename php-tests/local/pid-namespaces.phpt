--TEST--
Processes exclude and wake each other, each as process 1 of a PID namespace if this user may make one
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

const SCRIPT = <<<'PHP'
    $lock = new CacheLock('key', $argv[1], (bool) $argv[2], retryInterval: 600);
    echo getmypid(), $lock->tryLock() ? " held\n" : " busy\n";
    $lock->lock();
    echo "held\n";
    sleep(120);
    PHP;

// Most containers allow neither kind. The same steps then run in this namespace.
$launchers = [['unshare', '--pid', '--kill-child'], ['unshare', '--map-root-user', '--pid', '--kill-child']];
$works = fn ($launcher) => shell_exec(implode(' ', $launcher) . ' echo yes 2>&1') === "yes\n";
$launcher = current(array_filter($launchers, $works)) ?: [];
$id = fn (Process $process) => $launcher ? 1 : $process->pid;

foreach ([0, 1] as $memory) {
    $command = [...$launcher, ...Php::command(), '-r', SCRIPT, TempDir::create(), $memory];
    $start = fn () => new Process($command, [1 => ['pipe', 'w']]);
    $holder = $start();
    Expect::same($id($holder) . " held\n", fgets($holder->pipes[1]));
    $doomed = $start();
    Expect::same($id($doomed) . " busy\n", fgets($doomed->pipes[1]));
    $doomed->kill();
    Expect::same('', stream_get_contents($doomed->pipes[1]));
    $waiter = $start();
    Expect::same($id($waiter) . " busy\n", fgets($waiter->pipes[1]));
    $holder->kill();
    Expect::same("held\n", fgets($waiter->pipes[1]));
}
echo "done\n";
?>
--EXPECT--
done
