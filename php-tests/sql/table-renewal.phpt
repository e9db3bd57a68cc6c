--TEST--
Table: 10,000 holds are renewed in batches, and a deleted row loses only its own
--ENV--
NEEDS=mysql large
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, MysqlServer};

require __DIR__ . '/../support/bootstrap.php';

// MySQL would otherwise wait for the disk in each of the 20,000 commits.
$server = new MysqlServer(['--sync-binlog=0']);
$ttl = Clock::scaled(3);
$locks = [];
foreach (range(0, 9999) as $index) {
    $lease = $index % 50 ? $ttl : 1.1 * $ttl;
    $locks[] = $lock = new MysqlLock("key $index", $server->url(), 'locks', ttl: $lease, renew: true);
    Expect::true($lock->tryLock());
}
$pdo = $server->pdo();
$pdo->exec("DELETE FROM locks WHERE id = UNHEX(SHA2('key 77', 256))");
Clock::pass(1.5 * $ttl);
Expect::same([77], array_keys(array_filter($locks, fn ($lock) => $lock->remaining() === 0.0)));
Expect::same(9999, $pdo->query('SELECT COUNT(*) FROM locks WHERE expires_at > UTC_TIMESTAMP(6)')->fetchColumn());
Expect::false($locks[77]->isHeld());
Expect::same([77], array_keys(array_filter($locks, fn ($lock) => !$lock->unlock())));
echo "done\n";
?>
--EXPECT--
done
