--TEST--
distlock run works with whatever signals and descriptors its parent left it
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, SupervisedRun as Run, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');

$launcher = ['env', '--ignore-signal=CHLD,TERM,PIPE', '--block-signal'];
$run = new Run($backend, 'key', 'echo y; exit 3', launcher: $launcher);
Expect::same([[3, "y\n"], ''], [$run->finish(), $run->errors()]);
$run = new Run($backend, 'key', 'echo $$; exec sleep 170', ['--kill-after=0.1'], launcher: $launcher);
$run->pid();
$backend->wipe();
Expect::same([76, ''], $run->finish());

foreach ([SIGHUP => ['nohup'], SIGINT => ['env', '--ignore-signal=INT,QUIT']] as $signal => $launcher) {
    $run = new Run($backend, 'key', "kill -$signal \$\$ \$PPID; echo survived; exec sleep 170", launcher: $launcher);
    Expect::same('survived', $run->line(), $launcher[0]);
    $run->process->signal(SIGTERM);
    Expect::same([128 + SIGTERM, ''], $run->finish());
}

// A message for a closed stream must not go to whatever was opened next, such as the server's socket.
$report = TempDir::create() . '/streams';
foreach (['<&-', '>&-', '2>&-', '<&- >&- 2>&-', '</dev/null >/dev/full 2>/dev/full'] as $closing) {
    $script = "streams=\$(readlink /proc/\$PPID/fd/[012]); echo \"\$streams\" >$report; exit 3";
    $launcher = ['sh', '-c', "exec \"\$@\" >/dev/null $closing", 'sh'];
    Expect::same([3, ''], (new Run($backend, 'key', $script, launcher: $launcher))->finish(), $closing);
    Expect::matches('~\A((/|pipe:).*\n){3}\z~', file_get_contents($report), $closing);
}
$holder = $backend->lock('key');
$holder->lock();
Expect::same([75, ''], (new Run($backend, 'key', 'true', ['-n'], launcher: $launcher))->finish());
$holder->unlock();

// select() cannot take a descriptor above 1,023.
$leaky = 'ulimit -n 2048; for ((n = 3; n < 1100; n++)); do eval "exec $n</dev/null"; done; exec "$@"';
$run = new Run($backend, 'key', Run::LASTING, ['--ttl=600'], ['disable_functions' => 'proc_open'], [
    'bash', '-c', $leaky, 'bash',
]);
$run->pid();
$run->process->kill();
Expect::same([128 + SIGKILL, ''], $run->finish());
echo "done\n";
?>
--EXPECT--
done
