--TEST--
On a read-only error the connection is dropped, so the worker reaches the new primary
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, RedisServer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$old = new RedisServer();
$new = new RedisServer();
// A link stands in for the DNS name that a managed service moves.
$endpoint = TempDir::create() . '/redis.sock';
symlink($old->socket(), $endpoint);
$lock = new RedisLock('key', $endpoint);
Expect::true($lock->tryLock() && $lock->unlock());

$old->call('REPLICAOF', '127.0.0.1', $new->port);
Expect::throws(BackendException::class, (new RedisLock('key', $old->url()))->tryLock(...), 'READONLY');

unlink($endpoint);
symlink($new->socket(), $endpoint);
Expect::true($lock->tryLock());
Expect::same($lock->token(), $new->call('GET', 'key'));
echo "done\n";
?>
--EXPECT--
done
