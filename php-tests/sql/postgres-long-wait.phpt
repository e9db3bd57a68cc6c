--TEST--
PostgreSQL: a long wait keeps no statement, and so no snapshot, for over a minute
--ENV--
NEEDS=postgres large
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

foreach (SessionLocks::each('postgres') as $sql) {
    [$holder, $waiter] = [$sql->backend->lock('key'), $sql->backend->remoteLock('key')];
    $holder->lock();
    $waiter->begin('lock');
    $sql->awaitWaiters(1);
    $admin = $sql->database->pdo();
    $began = fn () => $admin->query("SELECT xact_start FROM pg_stat_activity
        WHERE wait_event = 'advisory' AND datname = current_database()")->fetchColumn();
    $first = $began();
    Clock::until(fn () => !in_array($began(), [$first, false], true), 'a new statement', 70);
    Expect::true($holder->unlock() && $waiter->result() && $waiter->unlock());
}
echo "done\n";
?>
--EXPECT--
done
