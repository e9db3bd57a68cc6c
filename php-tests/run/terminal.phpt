--TEST--
On a terminal the command reads its input, gets Ctrl-C once, and ends at a hang-up
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, SupervisedRun as Run};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('file');

// script gives its command a terminal, and types its own input into it.
$terminal = ['bash', '-c', 'SHELL=bash exec script -qec "stty -echo; exec $(printf "%q " "$@")" /dev/null', 'bash'];
$script = 'trap "echo int" INT; echo $$; until read line; do :; done; echo "read $line"; exit 3';
$run = new Run($backend, 'key', $script, launcher: $terminal);
$run->pid();
// Ctrl-Z would stop the supervisor but not the command.
fwrite($run->process->pipes[0], "\x1a\x03");
Expect::same('int', $run->line());
$run->send('text');
Expect::same([3, "read text\r\n"], $run->finish());

$run = new Run($backend, 'key', 'exec 9<&0; read line <&9 &', launcher: $terminal);
Expect::contains('until what the command left running has ended', $run->line());
$run->send('');
Expect::same([0, ''], $run->finish());

$run = new Run($backend, 'key', Run::LASTING, launcher: $terminal);
$pid = $run->pid();
$run->process->kill();
Expect::true($backend->canLock('key', Clock::patience()));
Expect::false(Run::isAlive($pid));
echo "done\n";
?>
--EXPECT--
done
