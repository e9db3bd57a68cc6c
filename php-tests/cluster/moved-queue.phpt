--TEST--
Waiters keep their order when their slot moves
--ENV--
NEEDS=redis7
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisQueue};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('cluster')->withOptions('timeout=' . Clock::scaled(10));
$lock = $backend->lock('key');
$lock->lock();
$waiters = array_map(fn () => $backend->remoteLock('key'), range(1, 3));
array_map(RedisQueue::of($backend, 'key')->join(...), $waiters);

$migration = $backend->stores[0]->beginMigration('key');
$migration->finish();
$moved = new RedisQueue($migration->target, 'key');
Clock::until(fn () => $moved->listening('SHARDCHANNELS') === 3, 'the waiters to listen on the new node');

Expect::true($lock->unlock());
foreach ($waiters as $waiter) {
    Expect::true($waiter->result(Clock::scaled(10)));
    Expect::true($waiter->unlock());
}
echo "done\n";
?>
--EXPECT--
done
