--TEST--
distlock run never lets its command outlive the lock
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, SupervisedRun as Run};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$lease = ['--ttl', Clock::scaled(3)];

// These wait for time to pass, so they run side by side. A session's silence has a test of its own.
$broken = new Run($backend, 'broken', Run::LASTING);
$overdue = new Run($backend, 'overdue', Run::STUBBORN, ['--max-hold', Clock::scaled(3)]);
$killed = new Run($backend, 'killed', Run::LASTING, $lease);
$frozen = $backend->has('lease') ? new Run($backend, 'frozen', Run::LASTING, $lease) : null;
$proxied = $backend->has('lease proxy') ? $backend->proxied() : null;
// Its check of the lock blocks for longer than the lease.
$cutOff = $proxied ? new Run($proxied->withOptions('timeout=60'), 'cut off', Run::LASTING, $lease) : null;

$commands = array_filter(['killed' => $killed->pid(), 'frozen' => $frozen?->pid(), 'cut off' => $cutOff?->pid()]);
$frozen?->process->freeze();
$proxied?->eachProxy(fn ($proxy) => $proxy->blackHole());
$killed->process->kill();
Expect::same([128 + SIGKILL, ''], $killed->finish());
foreach ($commands as $key => $pid) {
    Expect::true($backend->canLock($key, Clock::patience()), $key);
    Expect::false(Run::isAlive($pid), "the command beside its successor, when $key");
}
$frozen?->process->thaw();
$proxied?->eachProxy(fn ($proxy) => $proxy->heal());
foreach (array_filter([$frozen, $cutOff]) as $run) {
    Expect::same([76, ''], $run->finish());
    Expect::contains('was lost', $run->errors());
}

$overdue->pid();
Expect::same([76, "term\n"], $overdue->finish());
Expect::contains('--max-hold; ended the command', $overdue->errors());
Expect::true($backend->canLock('overdue'));

Expect::true(Run::isAlive($broken->pid()));
$backend->wipe();
Expect::same([76, ''], $broken->finish());
Expect::contains('was lost', $broken->errors());
echo "done\n";
?>
--EXPECT--
done
