--TEST--
Table: its name means the same whatever character set the server forces on a session
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\Harness\{Expect, MysqlServer};

require __DIR__ . '/../support/bootstrap.php';

// root is exempt from init_connect.
$server = new MysqlServer(['--init-connect=SET NAMES gbk']);
$admin = $server->pdo();
foreach (['localhost', '127.0.0.1'] as $host) {
    $admin->exec("CREATE USER app@'$host'; GRANT ALL ON test.* TO app@'$host'");
}
foreach (['größer', '锁', '锁` (id INT) #'] as $table) {
    $holder = new MysqlLock('key', $server->url(), $table);
    $rival = new MysqlLock('key', "mysql://app@{$server->address()}/test", $table);
    $holder->lock();
    Expect::false($rival->tryLock(), $table);
    $holder->unlock();
}
echo "done\n";
?>
--EXPECT--
done
