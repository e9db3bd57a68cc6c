--TEST--
No setting of PHP ends a command early or keeps it alive
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, SupervisedRun as Run, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');

$run = new Run($backend, 'key', Run::LASTING, ['--ttl', Clock::scaled(3)], [
    'precision' => 1,
    'default_socket_timeout' => 0,
    'memory_limit' => '2M',
    // It also hides /proc.
    'open_basedir' => dirname(__DIR__, 2) . ':' . get_include_path(),
]);
$pid = $run->pid();
Clock::pass(Clock::scaled(3.1));
Expect::true(Run::isAlive($pid), 'after a whole lease');
$run->process->freeze();
Expect::true($backend->canLock('key', Clock::patience()));
Expect::false(Run::isAlive($pid), 'beside its successor');
$run->process->thaw();
Expect::same([76, ''], $run->finish());
Expect::matches('/\Adistlock: .*ended the command\n\z/', $run->errors());

// The limit counts processor time, which a supervisor would take hours to use up. On a busy machine, burning
// a second of it can outlast the default lease.
file_put_contents($burner = TempDir::create() . '/burn.php', '<?php pcntl_signal(SIGALRM, function () {
    while (getrusage()["ru_utime.tv_sec"] + getrusage()["ru_stime.tv_sec"] < 1);
    for ($end = hrtime(true) + 2e8; hrtime(true) < $end;);
    echo "burnt\n";
});');
$run = new Run($backend, 'key', 'kill -ALRM $PPID; read line', ['--ttl', '10m'], [
    'max_execution_time' => 1,
    'auto_prepend_file' => $burner,
]);
Expect::same('burnt', $run->line());
$run->send('');
Expect::same([0, ''], $run->finish());
echo "done\n";
?>
--EXPECT--
done
