--TEST--
Where no thread can be started to look up a host name, the message says so
--ENV--
NEEDS=root native
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$server = new RedisServer();
// The limit on processes does not bind root. This user may read the checkout.
$limited = [
    ...['setpriv', '--reuid=' . (2_000_000 + 100 * getmypid()), '--regid=0', '--clear-groups'],
    ...['--inh-caps=+dac_override', '--ambient-caps=+dac_override', '--securebits=+no_setuid_fixup'],
    ...['prlimit', '--nproc=1'],
];
$script = 'try { DistLock\Lock::for("key", $argv[1], renew: false)->lock(); } '
    . 'catch (DistLock\BackendException $failure) { echo $failure->getMessage(); }';
$url = "redis://localhost:$server->port?timeout=200ms";
[, $output] = Process::run([...$limited, ...Php::command(), '-r', $script, $url]);
Expect::contains('cannot start a thread: Resource temporarily unavailable', $output);
echo "done\n";
?>
--EXPECT--
done
