--TEST--
detach() stops renewal and resume() starts it again
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$ttl = Clock::scaled(1.5);
$abandoned = $backend->lock('abandoned', ttl: $ttl, renew: true);
$parked = $backend->lock('parked', ttl: $ttl, renew: true);
$handed = $backend->lock('handed');
$worker = $backend->remoteLock('handed', ttl: $ttl, renew: true);

$abandoned->lock();
$token = $abandoned->detach();
$parked->lock();
$parked->detach(600);
$handed->lock();
Expect::true($worker->resume($handed->detach($ttl)));

Expect::false($handed->lock($backend->storedLease($ttl) + $ttl / 2));
Clock::until(fn () => !$abandoned->isLocked(), 'the detached lease to run out', Clock::scaled(10));
Expect::false($abandoned->resume($token));
Expect::between(500, INF, $parked->holder()->remaining);
Expect::same(0, $worker->peer->finish());
Expect::true($handed->tryLock(), 'a resumed hold ends with its process');
echo "done\n";
?>
--EXPECT--
done
