--TEST--
A command gets from distlock run what it gets from flock(1), and ends with the same status
--ENV--
NEEDS=pcntl native
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$directory = TempDir::create();
$flock = [trim(shell_exec('command -v flock')), '--close', "$directory/lock"];
$start = [...Php::command(), dirname(__DIR__, 2) . '/php/bin/distlock', 'run', '-v', '-s', $backend->url()];
$distlock = [...$start, '--close', 'key', '--'];

// With --close, both keep their one descriptor from the command. PHP hides whether its parent ignored SIGPIPE.
$compare = function (array $launcher, array $command, ?Closure $tidy = null) use ($flock, $distlock): string {
    $run = fn (array $locker) => Process::run(['env', '--default-signal', ...$launcher, ...$locker, ...$command]);
    [$expected, $actual] = [$run($flock), $run($distlock)];
    $actual[1] = $tidy ? $tidy($actual[1]) : $actual[1];
    Expect::same($expected, $actual, implode(' ', [...$launcher, '...', ...$command]));
    return $actual[1];
};

$words = ['', '--', '-q', '--help', '-V', '--server=redis://:a@b', "\xff\x9b\n", 'a=b', ' ', '$(x)', '<info>', ''];
$printed = $compare([], ['sh', '-c', 'cat /proc/$$/cmdline; exit', ...$words]);
Expect::contains(implode("\0", $words) . "\0", $printed);
symlink('/bin/sh', "$directory/stage=live");
symlink('/bin/sh', "$directory/-v");
file_put_contents("$directory/plain", 'echo "no first line, $1"');
chmod("$directory/plain", 0755);
foreach (['stage=live', "$directory/stage=live", '-v'] as $program) {
    $path = ['env', "PATH=$directory:" . getenv('PATH')];
    Expect::contains($program, $compare($path, [$program, '-c', 'cat /proc/$$/cmdline; exit']));
}
if (!Php::isOnMusl()) {
    Expect::same("no first line, a\n", $compare([], ["$directory/plain", 'a']));
}

$list = ['sh', '-c', 'for n in 0 1 2 3 4 5 6 7 8 9 10 11 12 200; do [ -e /proc/$$/fd/$n ] && echo $n >&2; done; exit'];
foreach (['', '3</dev/null 5>/dev/null 200</dev/null', '<&- >&- 4</dev/null'] as $redirection) {
    $compare([...Process::CLOSING_DESCRIPTORS, 'bash', '-c', "exec \"\$@\" $redirection", 'bash'], $list);
}
$three = ['bash', '-c', 'exec "$@" 3<<<"from 3" 4>&1', 'bash'];
Expect::same("from 3\n", $compare($three, ['sh', '-c', 'cat <&3 >&4']));

// A script that starts another PHP would change these itself.
if (!getenv('DISTLOCK_PHP_WRAPPER')) {
    $variables = ['Z=1', 'EMPTY=', '7=number', 'a.b c[d]=e=f', "\xff=\xfe\n", 'BASH_FUNC_f%%=() { :; }', 'LINES=x'];
    $withoutOurs = fn (string $text) => preg_replace('/DISTLOCK_KEY=key\0DISTLOCK_FENCE=\d+\0$/D', '', $text);
    $printed = $compare(['env', ...$variables], ['cat', '/proc/self/environ'], $withoutOurs);
    array_map(fn (string $variable) => Expect::contains("$variable\0", $printed), $variables);

    $settings = [[], ['--ignore-signal=HUP,QUIT,TERM,USR2,CHLD,PROF,TSTP,40'], ['--block-signal=INT,USR1,PROF,41']];
    foreach ($settings as $options) {
        $compare(['env', ...$options], ['grep', '^Sig[BI]', '/proc/self/status']);
    }
}

foreach (['exit 0', 'exit 1', 'exit 76', 'exit 130', 'exit 255', 'kill -TERM $$', 'kill -KILL $$'] as $ending) {
    $compare([], ['sh', '-c', $ending]);
}

// What stands before `--` is never part of the command.
Expect::same(64, Process::run([...$start, 'key', 'echo', 'a', '--', 'b'])[0]);
Expect::same([0, "-key\n"], Process::run([...$start, '--', '-key', '--', 'printenv', 'DISTLOCK_KEY']));
Expect::same([0, "-- a\n"], Process::run([...$start, '--', 'key', 'echo', '--', 'a']));
echo "done\n";
?>
--EXPECT--
done
