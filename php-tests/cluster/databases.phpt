--TEST--
A Cluster's databases have separate locks, where the server has any
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, Port, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$hasDatabases = (int) (new RedisServer())->info('valkey_version') >= 9;
$config = ['cluster-enabled yes', 'cluster-port ' . Port::reserve()];
$node = new RedisServer($hasDatabases ? [...$config, 'cluster-databases 2'] : $config);
$node->call('CLUSTER', 'ADDSLOTSRANGE', 0, 16383);
$in = fn (int $number) => new Backend('cluster', ["redis+cluster://{$node->address()}/$number?grace=0"], []);
$lock = $in(1)->lock('key');
if ($hasDatabases) {
    Clock::until(fn () => str_contains($node->call('CLUSTER', 'INFO'), 'cluster_state:ok'), 'the Cluster');
    Expect::true($lock->tryLock() && $in(0)->canLock('key') && !$in(1)->remoteLock('key')->tryLock());
    Expect::contains('keys=1', (string) $node->info('db1'));
    Expect::true($lock->unlock());
} else {
    Expect::throws(BackendException::class, $lock->tryLock(...), 'it answered "ERR');
}
echo "done\n";
?>
--EXPECT--
done
