--TEST--
As process 1, distlock run reaps orphans and passes signals on, whichever /proc it sees
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Process, SupervisedRun as Run};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('file');

// Most containers allow no pid namespace. A subreaper inherits orphans as process 1 does.
$prctl = php_uname('m') === 'x86_64' ? 157 : 167;
$subreaper = ['perl', '-e', "syscall($prctl, 36, 1, 0, 0, 0); exec @ARGV"];
$unshare = ['unshare', '--map-root-user', '--pid', '--kill-child'];
$hideProc = ['sh', '-c', 'mount -t tmpfs none /proc && exec "$@"', 'sh'];
$launchers = array_filter(
    [$unshare, [...$unshare, '--mount-proc'], [...$unshare, '--mount', ...$hideProc]],
    // Some builds of PHP need /proc to find their libraries. Without the extension, this cannot hide a fault of ours.
    fn (array $launcher) => Process::run([...$launcher, PHP_BINARY, '-n', '-v'])[0] === 0,
);

foreach ($launchers ?: [$subreaper] as $launcher) {
    // A zombie still answers to kill -0.
    $script = 'orphan=$(sleep 0.1 >/dev/null & echo $!); while kill -0 $orphan 2>/dev/null; do sleep 0.05; done; ';
    $run = new Run($backend, 'key', $script . Run::LASTING, ['--kill-after=170'], launcher: $launcher);
    $run->pid();
    posix_kill($launchers ? $run->process->children()[0] : $run->process->pid, SIGTERM);
    Expect::same([[128 + SIGTERM, ''], ''], [$run->finish(), $run->errors()]);

    $run = new Run($backend, 'key', Run::STUBBORN, ['--kill-after', Clock::scaled(1)], launcher: $launcher);
    $run->pid();
    $backend->wipe();
    Expect::same([76, "term\n"], $run->finish());
    Expect::contains('ended the command', $run->errors());
}
echo "done\n";
?>
--EXPECT--
done
