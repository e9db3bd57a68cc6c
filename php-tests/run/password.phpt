--TEST--
No process of distlock shows a URL's password to ps
--ENV--
NEEDS=pcntl native
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, Php, Process, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer([], 'hun "ter@2');
$url = "redis://:hun \"ter@2@{$redis->address()}";
$distlock = [...Php::command(), dirname(__DIR__, 2) . '/php/bin/distlock'];
$title = fn (int $pid): string => file_get_contents("/proc/$pid/cmdline");
$pipes = [['pipe', 'r'], ['pipe', 'w']];

$inner = [...$distlock, 'run', "--server=$url", 'inner', '--', 'sh', '-c', 'echo $PPID; read line'];
$run = new Process([...$distlock, 'run', '--server', $url, 'outer', '--', ...$inner], $pipes);
$innerPid = (int) fgets($run->pipes[1]);
$innerChildren = explode(' ', trim(file_get_contents("/proc/$innerPid/task/$innerPid/children")));
$pids = [$run->pid, ...$run->children(), ...array_map(intval(...), $innerChildren)];
Expect::same(7, count($pids));
Expect::same([], preg_grep('/hun |ter@/', array_map($title, $pids)));
Expect::contains('run --server redis://*** outer -- ', $title($run->pid));
fwrite($run->pipes[0], "\n");
Expect::same(0, $run->wait());

// This server never answers, so each command is still there to be looked at.
$silent = stream_socket_server('tcp://127.0.0.1:0');
$url = 'redis://:hunter2@' . stream_socket_get_name($silent, false) . '?timeout=170';
foreach ([['status', 'k', '-s'], ['unlock', '-f', 'k', '--server'], ['list', '-s'], ['check']] as $words) {
    $process = new Process([...$distlock, ...$words, $url]);
    $connection = stream_socket_accept($silent, Clock::patience());
    Expect::matches("~ $words[0] .*redis://\*\*\*\\x00*$~D", $title($process->pid));
    $process->kill();
}

$restricted = [...Php::command(['disable_functions' => 'cli_set_process_title']), end($distlock)];
[$status, $output] = Process::run([...$restricted, 'status', 'k', '-s', $url]);
Expect::same(78, $status);
Expect::contains('DISTLOCK_SERVER', $output);
echo "done\n";
?>
--EXPECT--
done
