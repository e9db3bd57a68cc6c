--TEST--
A waiter accepts no lock from a server that has stopped admitting clients
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, PostgresServer};

require __DIR__ . '/../support/bootstrap.php';

$server = new PostgresServer();
$backend = new Backend('postgres', [$server->url()], []);
[$holder, $waiter, $admin] = [$backend->lock('key'), $backend->remoteLock('key'), $server->pdo()];
$sessions = fn (string $which) => $admin->query("SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND $which");
$holder->lock();
$waiter->beginWait('lock', 10 * Clock::patience());
Clock::until(fn () => $sessions('NOT granted')->fetch(), 'the wait');

// A smart shutdown ends no session, so the test can choose their order.
posix_kill($server->pid(), SIGTERM);
Clock::until(fn () => str_contains($server->log(), 'smart shutdown'), 'the shutdown');
$admin->exec("SELECT pg_terminate_backend({$sessions('granted')->fetchColumn()})");
Expect::true($waiter->peer->staysBusy(0.5));
$server->restartCleanly();
Expect::true($backend->canLock('other') && $waiter->peer->staysBusy(0.05) && $holder->unlock());
Expect::true($waiter->result() && $waiter->unlock());
echo "done\n";
?>
--EXPECT--
done
