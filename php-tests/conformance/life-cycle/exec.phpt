--TEST--
A program started by a holder inherits no lock file and no socket
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$ttl = Clock::scaled(1.5);
$holder = $backend->remoteLock('key', ttl: $ttl, renew: true);
$inherited = function () {
    return preg_replace('/\d+/', 'N', shell_exec('readlink /proc/self/fd/* | sort'));
};

$before = $holder->peer->run($inherited);
$blocker = $backend->lock('key');
$blocker->lock();
$holder->beginWait('lock');
$blocker->unlock();
$holder->result();
// By now it has waited and renewed, so every kind of descriptor is open.
Clock::pass($backend->has('lease') ? $ttl / 2 : 0);
Expect::same($before, $holder->peer->run($inherited));
echo "done\n";
?>
--EXPECT--
done
