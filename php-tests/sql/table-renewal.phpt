--TEST--
Table: 10,000 holds are renewed in batches, and a deleted row loses only its own
--FILE--
<?php

use DistLock\Testing\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('mysql-table');
$ttl = Clock::scaled(3);
$locks = [];
foreach (range(0, 9999) as $index) {
    $locks[] = $lock = $backend->lock("key $index", ttl: $ttl * ($index % 50 ? 1 : 1.1), renew: true);
    Expect::true($lock->tryLock());
}
$pdo = $backend->stores[0]->pdo();
$pdo->exec("DELETE FROM locks WHERE id = UNHEX(SHA2('key 77', 256))");
Clock::pass(1.5 * $ttl);
Expect::same([77], array_keys(array_filter($locks, fn ($lock) => $lock->remaining() === 0.0)));
Expect::same(9999, $pdo->query('SELECT COUNT(*) FROM locks WHERE expires_at > UTC_TIMESTAMP(6)')->fetchColumn());
Expect::same([77], array_keys(array_filter($locks, fn ($lock) => !$lock->unlock())));
echo "done\n";
?>
--EXPECT--
done
