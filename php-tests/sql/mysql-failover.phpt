--TEST--
MySQL: pooled connections recover from a restart, and a demoted server grants nothing
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, MysqlServer};

require __DIR__ . '/../support/bootstrap.php';

$server = new MysqlServer();
[$named, $row] = $locks = [new MysqlLock('key', $server->url()), new MysqlLock('key', $server->url(), 'locks')];
$cycle = fn ($lock) => Expect::true($lock->tryLock() && $lock->unlock());

array_map($cycle, $locks);
$server->restart();
array_map($cycle, $locks);

$named->lock();
$server->restart();
Expect::true($named->unlock());
$cycle($named);

// root may write there, so only our own check can refuse.
array_map($cycle, $locks);
$held = new MysqlLock('held', "{$server->url()}?timeout=3");
$held->lock();
$server->pdo()->exec('SET GLOBAL read_only = 1');
foreach ([...$locks, ...$locks] as $lock) {
    Expect::throws(BackendException::class, $lock->tryLock(...), 'read-only');
}
Expect::false($held->isHeld());
$server->pdo()->exec('SET GLOBAL read_only = 0');
array_map($cycle, $locks);

// A server that prepares no more statements gets text.
$server->pdo()->exec('SET GLOBAL max_prepared_stmt_count = 0');
$server->database()->killSessions();
$rival = new MysqlLock('key', $server->url());
Expect::true($named->tryLock());
Expect::false($rival->tryLock());
Expect::true($named->unlock());
$cycle($rival);
echo "done\n";
?>
--EXPECT--
done
