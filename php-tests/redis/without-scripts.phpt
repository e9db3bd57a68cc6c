--TEST--
A server that cannot run the release grants nothing
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$renamed = new RedisServer(['rename-command EVAL ""', 'rename-command EVALSHA ""']);
$redis = new RedisServer([
    'user none on >pw ~* +@all -@scripting',
    'user hashes on >pw ~* +@all -eval',
    'user whole on >pw ~* +@all -evalsha',
]);
$as = fn ($user) => "redis://$user:pw@{$redis->address()}";

foreach ([$renamed->url(), $as('none'), $as('hashes')] as $url) {
    Expect::throws(BackendException::class, (new RedisLock('key', $url))->tryLock(...), 'EVAL', $url);
}
Expect::same([null, null], [$renamed->get('lock:key'), $redis->get('lock:key')]);

foreach ([$as('whole'), $redis->url()] as $url) {
    $lock = new RedisLock('key', $url);
    foreach ([1, 2, 3] as $round) {
        $redis->call('CONFIG', 'RESETSTAT');
        Expect::true($lock->tryLock() && $lock->unlock(), $url);
    }
    preg_match_all('/^cmdstat_(?:set|eval|evalsha):calls=(\d+)/m', $redis->call('INFO', 'commandstats'), $calls);
    Expect::same(2, array_sum($calls[1]), 'a cycle is still two requests');
}
echo "done\n";
?>
--EXPECT--
done
