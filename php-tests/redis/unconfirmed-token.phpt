--TEST--
A grant that the replicas do not confirm is taken back, even under a chosen token
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$server = new RedisServer();
$lock = new RedisLock('key', "{$server->url()}?replicas=1", ttl: INF, token: 'mine');
Expect::throws(BackendException::class, $lock->tryLock(...), 'replicas');
Expect::same(0, $server->call('EXISTS', 'lock:key'));
echo "done\n";
?>
--EXPECT--
done
