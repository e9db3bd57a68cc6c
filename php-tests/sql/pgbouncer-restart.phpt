--TEST--
A connection to PgBouncer that has outlived its server does not enter in the grace
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, PgBouncerServer, PostgresServer};

require __DIR__ . '/../support/bootstrap.php';

$server = new PostgresServer();
$pooler = new PgBouncerServer($server->database());
$backend = (new Backend('postgres', [$pooler->url()], []))->withOptions('grace=' . Clock::scaled(2));
[$holder, $rival] = [$backend->remoteLock('key'), $backend->lock('key')];
$holder->lock();
Expect::false($rival->tryLock());

// The holder would make PgBouncer try the server too early, and then pause for server_login_retry.
$holder->process->freeze();
$server->restart();
$holder->process->thaw();
Expect::false($rival->tryLock());
Expect::true($holder->isHeld() && $holder->unlock());
Expect::true($rival->tryLock() && $rival->unlock());
echo "done\n";
?>
--EXPECT--
done
