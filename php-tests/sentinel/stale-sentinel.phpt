--TEST--
One sentinel of three that names a dead master, or a replica, stops nothing
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, FrontServer, Port, RedisClient, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$group = new SentinelGroup(sentinels: 2);
// Sentinels are asked in the order of their names.
$current = implode(',', array_map(fn ($sentinel) => "localhost:$sentinel->port", $group->sentinels));
foreach (['dead' => Port::reserve(), 'a replica' => $group->nodes[1]->port] as $what => $port) {
    $stale = new FrontServer('redis', $port, fn () => RedisClient::encode('127.0.0.1', $port));
    $backend = new Backend('sentinel', ["redis+sentinel://{$stale->address()},$current/" . $group::NAME], []);
    Expect::true($backend->canLock('key') && $backend->canLock('key'), $what);
}
echo "done\n";
?>
--EXPECT--
done
