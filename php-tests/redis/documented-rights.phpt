--TEST--
The ACL rights on the Redis page are enough as they are written, and each extra one is needed
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, RedisServer, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$page = file_get_contents(__DIR__ . '/../../docs/backends/redis.md');
preg_match_all('/^ACL SETUSER .*$/m', $page, $commands);
[$command, $forGrace] = $commands[0];
preg_match_all('/^\| `(\+.*?)` \| (.*) \|$/m', $page, $rows);
$extras = array_combine($rows[2], $rows[1]);
$grant = function (RedisServer $server, string ...$purposes) use ($command, $extras): void {
    $rights = array_map(fn ($purpose) => $extras[current(preg_grep("/$purpose/", array_keys($extras)))], $purposes);
    $server->call(...explode(' ', implode(' ', [$command, ...$rights])));
};

$group = new SentinelGroup();
[$redis] = $group->nodes;
$at = fn (string $rest) => new Backend('redis', ["redis://app:secret@{$redis->address()}$rest"], []);
$grant($redis);
$lock = $at('/1')->lock('key');
$waiter = $at('/1')->remoteLock('key');
Expect::true($lock->tryLock() && $lock->extend() && $lock->isHeld() && $lock->resume($lock->detach()));
Expect::false($waiter->lock(0.1));
$waiter->begin('lock', Clock::patience());
Expect::true($lock->unlock() && $waiter->result() && $lock->isLocked() && $lock->forceUnlock());

$sentinel = new Backend('sentinel', [str_replace('://', '://app:secret@', $group->url())], []);
$features = [
    'Readers' => fn ($key) => ($lock = $at('')->lock($key))->tryLockShared() && $lock->promote() && $lock->fence(),
    'Sentinel' => fn ($key) => $sentinel->canLock($key),
];
foreach ($features as $purpose => $use) {
    Expect::throws(BackendException::class, fn () => $use('before'), what: $purpose);
    $grant($redis, $purpose);
    Expect::true($use('after'), $purpose);
}

$grant($redis, 'Wake-ups');
$lock->lock();
$waiter = $at('/1')->remoteLock('key');
$waiter->begin('lock', Clock::patience());
Clock::until(fn () => $redis->call('PUBSUB', 'CHANNELS', 'lock:*'), 'a subscription');
Expect::true($lock->unlock() && $waiter->result() && $waiter->unlock());

Expect::contains('a second caller', implode(DistLock\check($at('/2')->url())));
$redis->call(...explode(' ', $forGrace));
Expect::same([], DistLock\check($at('/3')->url()));
($lock = $at('/3')->lock('key'))->lock();
$redis->flush();
Expect::true($lock->isHeld() && $lock->unlock());
echo "done\n";
?>
--EXPECT--
done
