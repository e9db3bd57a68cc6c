--TEST--
MySQL: a lock outlives a restart that comes within a second of the last
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, MysqlServer};

require __DIR__ . '/../support/bootstrap.php';

// The server tells its start in whole seconds. On all but a slow machine, some of these share one.
$server = new MysqlServer();
$backend = new Backend('mysql', [$server->url()], []);
foreach (range(1, 4) as $round) {
    $server->restart();
    $server->database()->endGrace();
    Expect::true(($lock = $backend->lock('key'))->lock());
    $server->restart();
    Expect::true($lock->isHeld() && $lock->unlock(), "round $round");
}
echo "done\n";
?>
--EXPECT--
done
