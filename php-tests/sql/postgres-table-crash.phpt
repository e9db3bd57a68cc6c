--TEST--
PostgreSQL table: what was answered survives a crash, whatever the server's defaults are
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, Expect, PostgresServer};

require __DIR__ . '/../support/bootstrap.php';

// Left to itself, this server keeps a commit in memory for 10 s.
$server = new PostgresServer([
    'synchronous_commit' => 'off',
    'wal_writer_delay' => '10s',
    'bytea_output' => 'escape',
    'standard_conforming_strings' => 'off',
    'default_transaction_isolation' => 'serializable',
]);
$server->pdo()->exec('CHECKPOINT');
$make = fn () => new PostgresLock('key', $server->url(), ttl: 600, table: 'locks');
[$lock, $rival] = [$make(), $make()];

// A crash for each step, since a later commit would save the earlier ones.
Expect::true($lock->tryLock());
$server->restart();
Expect::false($rival->tryLock(), 'the grant');
Expect::same($lock->token(), $rival->holder()->token);

$fence = $lock->fence();
$server->restart();
Expect::same($fence, $server->pdo()->query('SELECT max(counter) FROM locks')->fetchColumn());

Expect::true($lock->extend(6000));
$server->restart();
Expect::between(5000, 6000, $rival->holder()->remaining);

Expect::true($lock->unlock());
$server->restart();
Expect::true($rival->tryLock(), 'the release of a long lease');

// A server that has been made read-only confirms nothing.
$server->pdo()->exec('ALTER DATABASE test SET default_transaction_read_only = on');
$server->database()->killSessions();
Expect::throws(BackendException::class, $rival->isHeld(...), 'read-only');
Expect::throws(BackendException::class, $lock->holder(...), 'read-only');
Expect::throws(BackendException::class, $lock->tryLock(...), 'read-only');
$server->pdo()->exec('BEGIN READ WRITE; ALTER DATABASE test RESET ALL; COMMIT');
Expect::true($rival->unlock());

// Commits wait for a standby that is not there.
$server->pdo()->exec("ALTER SYSTEM SET synchronous_standby_names = 'absent'");
$server->restart();
$unconfirmed = new PostgresLock('key', "{$server->url()}?timeout=" . Clock::scaled(0.5), table: 'locks');
Expect::throws(BackendException::class, $unconfirmed->tryLock(...), 'timed out');
$server->kill();
echo "done\n";
?>
--EXPECT--
done
