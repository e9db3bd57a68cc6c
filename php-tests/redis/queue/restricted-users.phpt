--TEST--
Users without Pub/Sub, without TIME or limited to a prefix are served in their turn
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect, RedisQueue, RedisServer};

require __DIR__ . '/../../support/bootstrap.php';

$redis = new RedisServer();
$queue = new RedisQueue($redis, 'app:key');
$users = [
    'full' => '~* &* +@all',
    'no-channels' => '~* resetchannels +@all',
    'no-pubsub' => '~* &* +@all -@pubsub',
    'no-time' => '~* &* +@all -time',
    'prefix' => '~app:* resetchannels &app:* +@all -@dangerous',
    'least' => '~app:* resetchannels +@read +@write +@scripting',
];
$backends = [];
foreach ($users as $user => $rules) {
    $redis->call('ACL', 'SETUSER', $user, 'on', '>secret', ...explode(' ', $rules));
    $backends[$user] = new Backend('redis', ["redis://$user:secret@{$redis->address()}"], []);
}
$locks = array_map(fn (Backend $backend) => $backend->remoteLock('key', prefix: 'app:'), $backends);

// In both directions, so that each kind of user hands over to two others.
foreach ([$locks, array_reverse($locks)] as $waiters) {
    $holder = array_shift($waiters);
    $holder->lock();
    array_map($queue->join(...), $waiters);
    foreach ($waiters as $user => $waiter) {
        Expect::true($holder->unlock());
        Expect::true($waiter->result(Clock::scaled(10)), $user);
        $holder = $waiter;
    }
    Expect::true($holder->unlock());
}

$prefixed = $backends['prefix']->lock('app:key');
Expect::true($prefixed->lockShared() && $prefixed->promote() && $prefixed->fence() > 0 && $prefixed->unlock());

$timeless = $backends['no-time']->lock('key');
Expect::throws(BackendException::class, $timeless->tryLockShared(...), 'TIME');
Expect::throws(BackendException::class, $backends['no-time']->lock('key', permits: 2)->tryLock(...), 'TIME');
Expect::true($timeless->tryLock());
Expect::throws(BackendException::class, $timeless->fence(...));
Expect::true($timeless->unlock());
echo "done\n";
?>
--EXPECT--
done
