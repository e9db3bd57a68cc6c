--TEST--
What a command leaves running keeps the lock, as under flock(1), and does not outlive it
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Process, SupervisedRun as Run, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');

// The worker prints its id once the command has ended, and then waits for a line.
$leaving = fn (string $starter): string => "exec 9<&0; $starter sh -c '"
    . 'while kill -0 $0 2>/dev/null; do sleep 0.02; done; echo $$; read line' . "' $$ <&9 & exit 3";

foreach (['', 'timeout 170', 'setsid -f'] as $starter) {
    $file = TempDir::create() . '/lock';
    $flock = new Process(['flock', $file, 'sh', '-c', $leaving($starter)], [['pipe', 'r'], ['pipe', 'w']]);
    fgets($flock->pipes[1]);
    Expect::same(1, Process::run(['flock', '-n', $file, 'true'])[0], "flock, $starter");
    fwrite($flock->pipes[0], "\n");

    $run = new Run($backend, 'key', $leaving($starter), ['--kill-after=0']);
    $worker = $run->pid();
    Expect::false($backend->canLock('key', 0.3), $starter);
    Expect::true(Run::isAlive($worker), $starter);
    $run->send('');
    Expect::same([[3, ''], ''], [$run->finish(), $run->errors()], $starter);
    Expect::true($backend->canLock('key'), $starter);
}

// A daemon closes what it has inherited, whether or not it leaves the session.
$closing = implode(' ', array_map(escapeshellarg(...), Process::CLOSING_DESCRIPTORS));
foreach ([$closing, "setsid -f $closing"] as $starter) {
    $file = TempDir::create() . '/lock';
    $flock = new Process(['flock', $file, 'sh', '-c', $leaving($starter)], [['pipe', 'r'], ['pipe', 'w']]);
    $daemon = (int) fgets($flock->pipes[1]);
    Expect::same([3, 0], [$flock->wait(), Process::run(['flock', '-n', $file, 'true'])[0]], "flock, $starter");
    Expect::true(Run::isAlive($daemon));
    fwrite($flock->pipes[0], "\n");

    $run = new Run($backend, 'key', $leaving($starter));
    $daemon = $run->pid();
    Expect::same([3, true, true], [$run->process->wait(), $backend->canLock('key'), Run::isAlive($daemon)], $starter);
    $run->send('');
    Expect::same([[3, ''], ''], [$run->finish(), $run->errors()], $starter);
}

// The command gets one descriptor, as from flock. Closing it or writing to it does not end the command's own hold.
$count = 'ls /proc/$$/fd; exit';
$underFlock = Process::run([...Process::CLOSING_DESCRIPTORS, 'flock', $file, 'sh', '-c', $count])[1];
$underRun = (new Run($backend, 'key', $count, launcher: Process::CLOSING_DESCRIPTORS))->finish()[1];
Expect::same([4, 4], [substr_count($underFlock, "\n"), substr_count($underRun, "\n")]);
$script = 'exec bash -c "echo 2 >&10 && exec 10>&- && echo closed; read line"';
$run = new Run($backend, 'key', $script, launcher: Process::CLOSING_DESCRIPTORS);
Expect::same('closed', $run->line());
Expect::false($backend->canLock('key', 0.3));
$run->send('');
Expect::same([[0, ''], ''], [$run->finish(), $run->errors()]);

$endings = [
    76 => fn () => $backend->wipe(),
    3 => fn (Run $run) => $run->process->signal(SIGTERM),
    128 + SIGKILL => fn (Run $run) => $run->process->kill(),
];
foreach ($endings as $status => $end) {
    $run = new Run($backend, "ended $status", $leaving('setsid -f'));
    $run->pid();
    $end($run);
    Expect::same([$status, ''], $run->finish());
}

// Each worker starts the next and ends.
$relay = 'n=0; step() { if [ $((n += 1)) -lt 300 ]; then step & else echo $n; read line <&9; fi; }; exec 9<&0; step';
$run = new Run($backend, 'relay', $relay);
Expect::same('300', $run->line());
Expect::false($backend->canLock('relay'));
$run->send('');
Expect::same([0, ''], $run->finish());

// This `cat` is a child of distlock too, and ends only after it.
$run = new Run($backend, 'key', 'echo ran', launcher: ['bash', '-c', 'exec > >(exec cat); exec "$@"', 'bash']);
Expect::same([0, "ran\n"], $run->finish());

$run = new Run($backend, 'key', $leaving(''), ['--close']);
$worker = $run->pid();
Expect::true($backend->canLock('key', Clock::patience()));
Expect::true(Run::isAlive($worker));
$run->send('');
Expect::same([3, ''], $run->finish());
echo "done\n";
?>
--EXPECT--
done
