--TEST--
Galera is refused without a table, and works with one
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\UnsupportedException;
use DistLock\Harness\{Expect, MysqlServer, Port};

require __DIR__ . '/../support/bootstrap.php';

// Only MariaDB comes with Galera.
putenv('DISTLOCK_MYSQLD');
$server = new MysqlServer([
    '--wsrep-on=ON',
    '--wsrep-provider=' . (getenv('DISTLOCK_GALERA') ?: '/usr/lib/galera/libgalera_smm.so'),
    '--wsrep-cluster-address=gcomm://',
    '--wsrep-node-address=127.0.0.1',
    '--wsrep-provider-options=gcache.size=4M;gmcast.listen_addr=tcp://127.0.0.1:' . Port::reserve(),
    '--binlog-format=ROW',
]);
Expect::throws(UnsupportedException::class, (new MysqlLock('key', $server->url()))->lock(...), 'Galera');
$lock = new MysqlLock('key', $server->url(), 'locks');
Expect::true($lock->tryLock());
$rival = new MysqlLock('key', $server->url(), 'locks');
Expect::false($rival->tryLock());
Expect::true($lock->unlock());
echo "done\n";
?>
--EXPECT--
done
