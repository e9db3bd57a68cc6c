--TEST--
With replicas=1 and no replica, every caller throws and names the replicas
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$backend = new Backend('redis', [$redis->url() . '?replicas=1'], [$redis]);
$callers = array_map(fn () => $backend->remoteLock('key'), range(1, 12));
foreach ($callers as $caller) {
    $caller->begin('lock', Clock::scaled(4));
}
foreach ($callers as $index => $caller) {
    Expect::throws(BackendException::class, $caller->result(...), 'replicas', "caller $index");
}
echo "done\n";
?>
--EXPECT--
done
