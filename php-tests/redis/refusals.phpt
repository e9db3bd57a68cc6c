--TEST--
A write that the server refuses changes nothing, and the error gives its words
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$url = $redis->url() . '?timeout=' . Clock::scaled(0.5);
$failSaving = function () use ($redis): void {
    // A snapshot cannot take the place of a directory.
    mkdir("$redis->dir/dump.rdb");
    $redis->call('CONFIG', 'SET', 'save', '3600 1');
    $redis->call('BGSAVE');
    Clock::until(fn () => $redis->info('rdb_last_bgsave_status') === 'err', 'the snapshot to fail');
};
$faults = [
    'OOM' => [fn () => $redis->call('CONFIG', 'SET', 'maxmemory', 1), ['maxmemory', 0]],
    'NOREPLICAS' => [fn () => $redis->call('CONFIG', 'SET', 'min-replicas-to-write', 1), ['min-replicas-to-write', 0]],
    'MISCONF' => [$failSaving, ['save', '']],
];
foreach ($faults as $word => [$begin, $cure]) {
    $held = [new RedisLock('one', $url, ttl: 600), new RedisLock('many', $url, ttl: 600)];
    Expect::true($held[0]->lock() && $held[1]->lockShared());
    $begin();
    Expect::throws(BackendException::class, (new RedisLock('new', $url))->tryLock(...), $word);
    if ($word === 'MISCONF') {
        // A script passes the other two: OOM once it has deleted something, and NOREPLICAS before 7.0.
        Expect::throws(BackendException::class, (new RedisLock('new', $url))->tryLockShared(...), $word);
    }
    Expect::same([], $redis->call('KEYS', 'new*'), $word);
    if ($word !== 'OOM') {
        $redis->call('CONFIG', 'SET', ...$cure);
    }
    foreach ($held as $lock) {
        Expect::true($lock->extend(900) && $lock->unlock(), "$word; a full server still renews and releases");
    }
    $redis->call('CONFIG', 'SET', ...$cure);
    Expect::same([], $redis->keys(), $word);
}
echo "done\n";
?>
--EXPECT--
done
