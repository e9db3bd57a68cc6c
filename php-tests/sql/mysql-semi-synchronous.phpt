--TEST--
MySQL: a row is not granted or extended once the server has given up on its semi-synchronous replica
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, Expect, MysqlServer};

require __DIR__ . '/../support/bootstrap.php';

// Only MariaDB has it built in.
putenv('DISTLOCK_MYSQLD');
$primary = new MysqlServer([
    '--log-bin=binlog',
    '--server-id=1',
    '--rpl-semi-sync-master-enabled=ON',
    '--rpl-semi-sync-master-timeout=200',
]);
$admin = $primary->pdo();
$make = fn (string $key) => new MysqlLock($key, "{$primary->url()}?timeout=20", 'locks', ttl: 600);
$held = $make('held');
Expect::true($held->tryLock(), 'a server that has never had a replica');

$replica = new MysqlServer(['--server-id=2', '--rpl-semi-sync-slave-enabled=ON']);
$replica->pdo()->exec("CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = $primary->port, MASTER_USER = 'root'");
$replica->pdo()->exec('START SLAVE IO_THREAD');
$status = fn (string $name) => $admin->query("SHOW STATUS LIKE 'Rpl_semi_sync_master_$name'")->fetchColumn(1);
Clock::until(function () use ($admin, $status) {
    $admin->exec('CREATE OR REPLACE TABLE ballast (id INT)');
    return $status('yes_tx') > 0;
}, 'the replica to confirm');
$admin->exec('SET GLOBAL rpl_semi_sync_master_timeout = 10000');
$next = $make('next');
Clock::until(fn () => $status('status') === 'ON', 'the replica to catch up');
Expect::true($next->tryLock() && $next->unlock() && $held->extend());

$admin->exec('SET GLOBAL rpl_semi_sync_master_timeout = 200');
$replica->kill();
foreach ([$next->tryLock(...), $held->extend(...), $held->fence(...)] as $call) {
    Expect::throws(BackendException::class, $call, 'no replica has confirmed');
}
Expect::true($held->unlock());
Clock::until(fn () => !$next->isLocked(), 'the unconfirmed row to go');

$admin->exec('SET GLOBAL rpl_semi_sync_master_enabled = OFF');
Expect::true($next->tryLock() && $next->unlock());
echo "done\n";
?>
--EXPECT--
done
