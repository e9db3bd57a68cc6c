--TEST--
PostgreSQL: a plain role's fences rise across a crash, and a standby is refused
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, PostgresServer};

require __DIR__ . '/../support/bootstrap.php';

// Nothing but a commit that waits puts the log on disk.
$server = new PostgresServer(['synchronous_commit' => 'off', 'wal_writer_delay' => '10s']);
$server->pdo()->exec('SET synchronous_commit = on; CREATE USER app');
$lock = new PostgresLock('key', "postgres://app@{$server->address()}/test");
$last = 0;
foreach (range(1, 2) as $crash) {
    foreach (range(1, 20) as $hold) {
        $fence = $lock->synchronized(fn () => $lock->fence());
        Expect::between($last + 1, PHP_INT_MAX, $fence);
        $last = $fence;
    }
    $server->restart();
}
Expect::same(0, $server->pdo()->query('SELECT COUNT(*) FROM pg_largeobject_metadata')->fetchColumn());

$lock->lock();
$server->kill();
Expect::throws(BackendException::class, $lock->unlock(...), 'may have been lost before');
touch("$server->dir/data/standby.signal");
$server->start();
Expect::throws(BackendException::class, $lock->tryLock(...), 'read-only replica');
$server->pdo()->exec('SELECT pg_promote()');
Expect::between($last + 1, PHP_INT_MAX, $lock->synchronized(fn () => $lock->fence()));
echo "done\n";
?>
--EXPECT--
done
