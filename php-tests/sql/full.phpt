--TEST--
A full table or lock table refuses new locks by name, and keeps those that are held
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, MysqlDatabase, PgBouncerServer, PostgresServer};

require __DIR__ . '/../support/bootstrap.php';

$mysql = MysqlDatabase::fresh();
$pdo = $mysql->pdo();
$held = new MysqlLock('held', $mysql->url(), 'locks', ttl: 600);
$held->lock();
// The one engine that fills without filling the disk.
$pdo->exec('SET max_heap_table_size = 16384; ALTER TABLE locks ENGINE = MEMORY');
$insert = fn () => $pdo->exec("INSERT INTO locks VALUES (UNHEX(SHA2(UUID(), 256)), '', '', '', '2999-01-01', 0)");
Expect::throws(PDOException::class, fn () => array_map($insert, range(1, 10000)), 'is full');

$new = new MysqlLock('new', $mysql->url(), 'locks');
Expect::throws(BackendException::class, $new->tryLock(...), 'is full');
Expect::true($held->extend(900) && $held->unlock());
Expect::true($new->tryLock() && $new->unlock());

$postgres = new PostgresServer(['max_connections' => 20, 'max_locks_per_transaction' => 10]);
foreach ([$postgres->url(), (new PgBouncerServer($postgres->database()))->url()] as $url) {
    $held = new PostgresLock('held', $url);
    $held->lock();
    $other = $postgres->pdo();
    $fill = fn () => $other->query('SELECT pg_advisory_lock(n) FROM generate_series(1, 100000) n');
    Expect::throws(PDOException::class, $fill, 'out of shared memory');

    $new = new PostgresLock('new', $url);
    Expect::throws(BackendException::class, $new->tryLock(...), 'out of shared memory', $url);
    Expect::true($held->isHeld(), $url);
    $other->query('SELECT pg_advisory_unlock_all()');
    Expect::false((new PostgresLock('held', $url))->tryLock(), $url);
    Expect::true($new->tryLock() && $new->unlock() && $held->unlock(), $url);
}
echo "done\n";
?>
--EXPECT--
done
