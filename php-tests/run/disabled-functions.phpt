--TEST--
With a function disabled, distlock run refuses to start or still ends its command
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Php, SupervisedRun as Run};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('file');

// Whatever the supervisor calls that a host might forbid.
$source = implode(array_map(file_get_contents(...), glob(__DIR__ . '/../../php/src/Console/Run/*.php')));
preg_match_all('/\b(?:pcntl_|posix_|stream_|register_)\w+(?=\()(?<!stream_select|stream_isatty)/', $source, $calls);
$needed = array_unique(['posix_kill', 'usleep', 'hrtime', ...$calls[0]]);
foreach ([['posix_kill'], ['pcntl_exec'], $needed] as $disabled) {
    $run = new Run($backend, 'key', 'echo ran', ini: ['disable_functions' => implode(',', $disabled)]);
    Expect::same([78, ''], $run->finish(), $run->errors());
    array_map(fn (string $name) => Expect::contains($name, $run->errors()), $disabled);
}
Expect::false(is_dir($backend->stores[0]->path), 'a lock was taken');

$optional = 'exec,shell_exec,system,passthru,popen,proc_open,proc_close,proc_get_status,putenv,readlink,getmypid,'
    . 'scandir,file_get_contents,ini_set,set_time_limit,pcntl_alarm,pcntl_signal_dispatch,posix_setpgid,stream_select';
$run = new Run($backend, 'key', Run::LASTING, ini: ['disable_functions' => $optional]);
$run->pid();
$backend->wipe();
Expect::same([76, ''], $run->finish());
Expect::matches('/\Adistlock: .*ended the command\n\z/', $run->errors());

$bypass = Php::run(function () {
    DistLock\execCommand(['echo', 'ran'], [], null);
}, ['disable_functions' => 'pcntl_exec']);
Expect::contains('with pcntl_exec() enabled', $bypass[1]);

$run = new Run($backend, 'key', 'echo ran', ini: ['disable_functions' => $optional, 'max_execution_time' => 60]);
Expect::same([78, ''], $run->finish());
Expect::contains('max_execution_time', $run->errors());
echo "done\n";
?>
--EXPECT--
done
