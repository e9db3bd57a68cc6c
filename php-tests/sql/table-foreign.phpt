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
    Expect::throws(BackendException::class, $call, 'not a lock table');
}
Expect::same(2, $pdo->query('SELECT COUNT(*) FROM sessions')->fetchColumn());

$pdo->exec('CREATE TABLE coarse (id BINARY(32) PRIMARY KEY, name VARBINARY(2048), token VARBINARY(1024),
    hold BINARY(16), expires_at DATETIME, counter BIGINT)');
$lock = new MysqlLock('key', $database->url(), 'coarse');
Expect::throws(BackendException::class, $lock->tryLock(...), 'expires_at of type datetime(6)');
echo "done\n";
?>
--EXPECT--
done
