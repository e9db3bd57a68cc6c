--TEST--
PostgreSQL: waiters make way for a holder that builds an index concurrently
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Expect, Peer, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

// Both cases share one stretch of time.
$cases = [];
foreach (SessionLocks::each('postgres', 'pgbouncer') as $sql) {
    $holder = $sql->backend->lock('key');
    $holder->lock();
    $waiters = [$sql->backend->remoteLock('key'), $sql->backend->remoteLock('key')];
    array_map(fn ($waiter) => $waiter->begin('lock'), $waiters);
    $sql->awaitWaiters(2);
    $sql->database->pdo()->exec('CREATE TABLE orders (id int)');
    $dsn = "pgsql:host=127.0.0.1;port={$sql->database->port};dbname={$sql->database->name};user=postgres";
    $migration = new Peer();
    $migration->begin(fn () => (new PDO($dsn))->exec('CREATE INDEX CONCURRENTLY ON orders (id)'));
    $cases[] = [$sql, $holder, $waiters, $migration];
}
foreach ($cases as [$sql, $holder, $waiters, $migration]) {
    Expect::same(0, $migration->result(25), $sql->name);
    $sql->awaitWaiters(2);
    Expect::true($holder->unlock());
    $sql->awaitWaiters(1);
}
echo "done\n";
?>
--EXPECT--
done
