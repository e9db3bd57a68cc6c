--TEST--
A script that meets a demoted server reconnects, however the server words it
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, RedisServer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$old = new RedisServer(['repl-diskless-sync-delay 0']);
$new = new RedisServer(['repl-diskless-sync-delay 0', "replicaof 127.0.0.1 $old->port"]);
// A link stands in for the DNS name that a managed service moves.
$endpoint = TempDir::create() . '/redis.sock';
symlink($old->socket(), $endpoint);
$lock = new RedisLock('key', $endpoint, ttl: 600);
$lock->lock();
Clock::until(fn () => $new->info('master_link_status') === 'up' && $new->get('key'), 'the replica to have the lock');

$new->call('REPLICAOF', 'NO', 'ONE');
$old->call('REPLICAOF', '127.0.0.1', $new->port);
Clock::until(fn () => $old->info('master_link_status') === 'up', 'the old master to follow');
unlink($endpoint);
symlink($new->socket(), $endpoint);

Expect::true($lock->extend(6000));
Expect::between(5000, 6000, $new->call('TTL', 'key'));
Expect::true($lock->unlock());
echo "done\n";
?>
--EXPECT--
done
