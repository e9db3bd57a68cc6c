--TEST--
No call deletes from an application's table that is named by mistake
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, MysqlDatabase};

require __DIR__ . '/../support/bootstrap.php';

$database = MysqlDatabase::fresh();
$pdo = $database->pdo();
$pdo->exec('CREATE TABLE sessions (id BINARY(32) PRIMARY KEY, payload TEXT, expires_at DATETIME)');
$pdo->exec("INSERT INTO sessions VALUES (UNHEX(SHA2('key', 256)), 'live', '2999-01-01'), ('old', 'x', '2001-01-01')");

$lock = new MysqlLock('key', $database->url(), 'sessions');
foreach ([$lock->forceUnlock(...), $lock->tryLock(...), fn () => $lock->resume('token')] as $call) {
    Expect::throws(BackendException::class, $call, 'Unknown column');
}
Expect::same(2, $pdo->query('SELECT COUNT(*) FROM sessions')->fetchColumn());
echo "done\n";
?>
--EXPECT--
done
