--TEST--
A command does not survive its supervisor, whatever has happened to the watchdog
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, SupervisedRun as Run};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');

foreach ([SIGKILL, SIGSTOP] as $signal) {
    $run = new Run($backend, "replaced $signal", Run::LASTING, ['--ttl', Clock::scaled(3)]);
    $pid = $run->pid();
    posix_kill($first = $run->watchdog(), $signal);
    $run->watchdog(former: $first);
    Expect::true(Run::isAlive($pid), 'the command goes on');
    $run->process->freeze();
    $frozen["replaced $signal"] = [$run, $pid];
}
foreach ($frozen as $key => [$run, $pid]) {
    Expect::true($backend->canLock($key, Clock::patience()));
    Expect::false(Run::isAlive($pid), "beside its successor, $key");
    $run->process->thaw();
    Expect::same([76, ''], $run->finish());
}

// Every PHP process at once.
$run = new Run($backend, 'both', Run::LASTING);
$run->pid();
$run->process->freeze();
posix_kill($run->watchdog(), SIGKILL);
$run->process->kill();
Expect::same([128 + SIGKILL, ''], $run->finish());

// systemd sends TERM to every process of a unit, and the command may take its time.
$run = new Run($backend, 'unit', Run::STUBBORN);
$pid = $run->pid();
array_map(fn (int $child) => posix_kill($child, SIGTERM), $children = $run->process->children());
Expect::same('term', $run->line());
$run->process->signal(SIGTERM);
Expect::same('term', $run->line());
Expect::same($children, array_filter($children, Run::isAlive(...)));
$run->process->kill();
Expect::same([128 + SIGKILL, ''], $run->finish());
echo "done\n";
?>
--EXPECT--
done
