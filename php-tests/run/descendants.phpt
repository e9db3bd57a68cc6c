--TEST--
The processes that a command starts end with it, also outside its process group
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, SupervisedRun as Run};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('file');

// timeout makes a process group, and setsid a session. The last has lost its parent too.
$sleeper = 'sh -c \'trap "" TERM; echo $$; exec sleep 170\'';
$scattered = "timeout 170 $sleeper & setsid $sleeper & (timeout 170 $sleeper &); wait";
$endings = [76 => fn () => $backend->wipe(), 128 + SIGKILL => fn (Run $run) => $run->process->kill()];
foreach ($endings as $status => $end) {
    $run = new Run($backend, 'key', $scattered, ['--kill-after=0.2']);
    array_map(fn () => $run->pid(), range(1, 3));
    $end($run);
    Expect::same([$status, ''], $run->finish());
}

// A shell dies of a signal at once, while its child is still cleaning up.
$tidy = 'exec 9<&0; sh -c \'trap "echo term; read line; exit" TERM; echo $PPID; read line\' <&9 & wait';
foreach ([SIGTERM, SIGKILL] as $signal) {
    $run = new Run($backend, 'key', $tidy, ['--kill-after=170']);
    $shell = $run->pid();
    $signal === SIGTERM ? $run->process->signal($signal) : posix_kill($shell, $signal);
    Expect::same('term', $run->line());
    Expect::false($backend->canLock('key', 0.3), 'during the clean-up');
    $run->send('');
    Expect::same([128 + $signal, ''], $run->finish());
    Expect::true($backend->canLock('key'));
}

// A child that will not end does not keep the lock for ever.
$run = new Run($backend, 'key', "$sleeper & wait", ['--kill-after=0.2']);
$run->pid();
$run->process->signal(SIGTERM);
Expect::same([128 + SIGTERM, ''], $run->finish());

$run = new Run($backend, 'key', 'echo $$; kill -STOP $$');
$pid = $run->pid();
Clock::until(fn () => str_contains(file_get_contents("/proc/$pid/stat"), ') T '), 'the command to stop');
$run->process->signal(SIGTERM);
Expect::same([128 + SIGTERM, ''], $run->finish(), 'a stopped command');
echo "done\n";
?>
--EXPECT--
done
