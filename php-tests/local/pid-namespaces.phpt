--TEST--
Processes with the same id in different PID namespaces exclude each other
--SKIPIF--
<?php shell_exec('unshare --pid --fork echo yes 2>&1') === "yes\n" or die('skip cannot make a PID namespace'); ?>
--FILE--
<?php

use DistLock\Testing\{Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

const SCRIPT = <<<'PHP'
    $lock = new CacheLock('key', $argv[1], (bool) $argv[2], retryInterval: 600);
    echo getmypid(), $lock->tryLock() ? " held\n" : " busy\n";
    $lock->lock();
    echo "held\n";
    sleep(120);
    PHP;

foreach ([0, 1] as $memory) {
    $command = ['unshare', '--pid', '--kill-child', ...Php::command(), '-r', SCRIPT, TempDir::create(), $memory];
    $start = fn () => new Process($command, [1 => ['pipe', 'w']]);
    $holder = $start();
    Expect::same("1 held\n", fgets($holder->pipes[1]));
    $doomed = $start();
    Expect::same("1 busy\n", fgets($doomed->pipes[1]));
    $doomed->kill();
    Expect::same('', stream_get_contents($doomed->pipes[1]));
    $waiter = $start();
    Expect::same("1 busy\n", fgets($waiter->pipes[1]));
    $holder->kill();
    Expect::same("held\n", fgets($waiter->pipes[1]));
}
echo "done\n";
?>
--EXPECT--
done
