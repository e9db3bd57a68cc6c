--TEST--
A note ends with its hold, never describes another, and costs no lock where it cannot be written
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, RedisServer, TempDir, TwemproxyServer};

require __DIR__ . '/../support/bootstrap.php';

[$redis, $full] = [new RedisServer(), new RedisServer()];
$redis->call('ACL', 'SETUSER', 'app', 'on', '>secret', '~app:*', '+@read', '+@write', '+@scripting');
$exact = ['~exact', '~exact~distlock~[mqwf]*'];
$redis->call('ACL', 'SETUSER', 'exact', 'on', '>secret', '+@read', '+@write', '+@scripting', ...$exact);
$note = fn (string $key) => $redis->call('KEYS', "$key~distlock~note:*")[0] ?? null;
$locks = ['refused' => new RedisLock('refused', $full->url())];
$locks['exact'] = new RedisLock('exact', "redis://exact:secret@{$redis->address()}");
$locks['app:key'] = new RedisLock('app:key', "redis://app:secret@{$redis->address()}");
$locks['proxied'] = new RedisLock('proxied', (new TwemproxyServer([$redis]))->url());
$locks['renewed'] = new RedisLock('renewed', $redis->url(), ttl: Clock::scaled(2.4));
foreach (['released', 'detached', 'broken', 'deleted'] as $key) {
    $locks[$key] = new RedisLock($key, $redis->url(), ttl: 600);
}
$locks['chosen'] = new RedisLock('chosen', $redis->url(), ttl: 600, token: 'same');
$full->call('CONFIG', 'SET', 'maxmemory-policy', 'noeviction');
array_map(fn (RedisLock $lock) => $lock->lock(), $locks);
$full->call('CONFIG', 'SET', 'maxmemory', '1');
ini_set('distlock.path', TempDir::create());
foreach (array_slice(array_keys($locks), 2) as $key) {
    Clock::until(fn () => $note($key), "the note of $key");
}

$token = $locks['released']->token();
$format = '/^\d{13} g ' . strlen($token) . ' ' . preg_quote($token) . '[^\0]+\0\d+\0[^\0]+\0\d+\0$/';
Expect::matches($format, $redis->get($note('released')));
Expect::between(500000, 600000, $redis->call('PTTL', $note('released')));
$end = fn () => Clock::now() + $redis->call('PTTL', $note('renewed') ?? 'none') / 1000;
$first = $end();
Clock::until(fn () => $end() > $first + 0.5, 'the note to follow a renewal');

$locks['detached']->detach();
(new RedisLock('broken', $redis->url()))->forceUnlock();
foreach (['released', 'app:key', 'proxied', 'exact', 'refused'] as $key) {
    Expect::true($locks[$key]->isHeld() && $locks[$key]->isLocked() && $locks[$key]->unlock(), $key);
    Expect::same([], $redis->call('KEYS', "$key*"), $key);
}
Expect::same([null, null, []], [$note('detached'), $note('broken'), $full->keys()]);

// As an older release would break them and take them anew.
foreach (['deleted' => 'other', 'chosen' => 'same'] as $key => $token) {
    $redis->call('SET', $key, $token, 'PX', 600000);
    $holder = (new RedisLock($key, $redis->url()))->holder();
    Expect::same([true, $token, null, null], [$note($key) !== null, $holder->token, $holder->held, $holder->file]);
    Expect::same([], [...DistLock\locks($redis->url(), $key)]);
}

$full->call('CONFIG', 'SET', 'maxmemory', '0');
$full->call('CONFIG', 'RESETSTAT');
$locks['refused']->synchronized(fn () => null);
preg_match_all('/^cmdstat_eval\w*:calls=(\d+)/m', $full->call('INFO', 'commandstats'), $calls);
Expect::between(1, 2, array_sum($calls[1]), 'a short hold sends nothing about a note');
foreach (['broken', 'deleted'] as $key) {
    Expect::lost($locks[$key], $key);
}
array_map(fn (RedisLock $lock) => $lock->unlock(), $locks);
echo "done\n";
?>
--EXPECT--
done
