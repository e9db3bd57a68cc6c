--TEST--
A Redis that has long been up makes nobody wait, unless another client may have lost a lock
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$started = Backend::start('redis');
[$backend, $redis] = [$started->withOptions('grace=60'), $started->stores[0]];
$phase = fn () => explode(' ', $redis->get($redis::MARKER))[1];
$redis->call('DEL', $redis::MARKER);
Clock::until(fn () => $redis->info('uptime_in_seconds') >= 10, 'ten seconds of uptime');

$other = $backend->remoteLock('other');
$other->isLocked();
Expect::true($backend->canLock('key'), 'the first use of a server that has never been flushed');
Expect::same('settled', $phase());

$other->peer->finish();
Clock::until(fn () => $redis->call('PUBSUB', 'NUMSUB', '~distlock~clients')[1] === 1, 'the other client to leave');
$redis->flush();
Expect::true($backend->canLock('key'), 'a test suite that flushes');
Expect::same('settled', $phase());

if ($redis::majorVersion() >= 7) {
    $redis->call('ACL', 'SETUSER', 'deaf', 'on', '>secret', '~*', 'resetchannels', '+@all');
    $deaf = (new Backend('redis', ["redis://deaf:secret@{$redis->address()}?grace=0.1"], []))->remoteLock('key');
    $redis->flush();
    Expect::true($deaf->tryLock());
    Expect::between(0.1, INF, $deaf->waited(), 'a user who may not subscribe takes no other client for itself');
    Expect::true($deaf->unlock());
}

($holder = $backend->lock('key'))->lock();
$redis->flush();
($waiter = $backend->remoteLock('other'))->begin('tryLock');
Expect::true($holder->isHeld() && $waiter->peer->staysBusy(0.2));
Expect::same('young', $phase());

$redis->call('ACL', 'SETUSER', 'app', 'on', '>secret', '~lock:*', '&*', '+@all');
$restricted = "redis://app:secret@{$redis->address()}";
Expect::true((new RedisLock('free', $restricted))->synchronized(fn () => true, 0), 'it locks as without a grace');
Expect::contains('the key ~distlock~epoch', implode(DistLock\check($restricted)));
Expect::contains('remove grace=0', implode(DistLock\check("{$redis->url()}?grace=0")));
Expect::same([], DistLock\check($redis->url()));
echo "done\n";
?>
--EXPECT--
done
