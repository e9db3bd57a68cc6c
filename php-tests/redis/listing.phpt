--TEST--
A listing of Redis is lazy, shows only what is provably ours, and survives a minority of a quorum
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\{BackendException, Holder};
use DistLock\Harness\{Backend, Clock, Expect, RedisQueue, RedisServer, TwemproxyServer};

require __DIR__ . '/../support/bootstrap.php';

$keys = function (string|array $url): array {
    $keys = array_map(fn (Holder $holder) => $holder->key, [...DistLock\locks($url)]);
    sort($keys);
    return $keys;
};
$redis = new RedisServer();
$backend = new Backend('redis', [$redis->url()], [$redis]);
$redis->call('EVAL', "for i = 1, 3000 do redis.call('SET', 'cache:' .. i, 'secret') end", 0);
$redis->call('SET', 'large', str_repeat('x', 2 << 20));
$redis->call('SET', 'uuid', '5b0e7c1e-8f43-4d0b-9a56-0c1f2f6f4a11:secret');
$redis->call('HSET', 'hash', 'a', 'secret');
$redis->call('SET', 'queued', 'foreign');
($plain = $backend->lock('app:plain'))->lock();
($reader = $backend->lock('read'))->lockShared();
($chosen = $backend->lock('chosen', token: 'mine'))->lock();
$waiter = (new RedisQueue($redis, 'queued'))->join($backend->remoteLock('queued'));
Clock::until(fn () => $redis->call('KEYS', 'chosen*note*'), 'the note');

$redis->call('CONFIG', 'RESETSTAT');
DistLock\locks($redis->url());
Expect::contains('cmdstat_scan:calls=1,', $redis->call('INFO', 'commandstats'));
Expect::same(['app:plain', 'chosen', 'queued', 'read'], $keys($redis->url()));
Expect::lacks('cmdstat_keys', $redis->call('INFO', 'commandstats'));

$redis->call('ACL', 'SETUSER', 'app', 'on', '>secret', '~app:*', '+@read', '+@write', '+@scripting');
Expect::same(['app:plain'], $keys("redis://app:secret@{$redis->address()}"));
foreach (['getrange', 'scan'] as $command) {
    $redis->call('ACL', 'SETUSER', 'app', "-$command");
    Expect::throws(BackendException::class, fn () => $keys("redis://app:secret@{$redis->address()}"), $command);
}
Expect::throws(BackendException::class, fn () => $keys((new TwemproxyServer([$redis]))->url()), 'SCAN');

$nodes = [new RedisServer(), new RedisServer(), new RedisServer()];
$urls = array_map(fn (RedisServer $node) => $node->url(), $nodes);
$nodes[1]->set('minority', $plain->token());
Expect::same([], $keys($urls));
$nodes[1]->wipe();
$nodes[0]->kill();
($lock = new RedLock('majority', $urls))->lock();
Expect::same(['majority'], $keys($urls));
$lock->unlock();
$nodes[2]->kill();
Expect::throws(BackendException::class, fn () => $keys($urls));
array_map(fn (RedisLock $lock) => $lock->unlock(), [$plain, $reader, $chosen]);
echo "done\n";
?>
--EXPECT--
done
