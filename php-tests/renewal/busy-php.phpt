--TEST--
Renewal goes on while PHP is blocked in a database query or computes
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, PostgresDatabase};

require __DIR__ . '/../support/bootstrap.php';

$pdo = PostgresDatabase::fresh()->pdo();
$ttl = Clock::scaled(1.5);
$lock = Backend::start('redis')->lock('key', ttl: $ttl, renew: true);

$lock->lock();
$pdo->query('SELECT pg_sleep(' . 1.5 * $ttl . ')');
Expect::true($lock->extend());
for ($end = Clock::now() + 1.2 * $ttl; Clock::now() < $end;) {
    continue;
}
Expect::true($lock->unlock(), 'and while it computes');
echo "done\n";
?>
--EXPECT--
done
