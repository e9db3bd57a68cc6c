--TEST--
maxHold ends a renewed hold that long after it began
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
[$ttl, $maxHold] = [Clock::scaled(1.5), Clock::scaled(2.5)];
$lock = $backend->lock('key', ttl: $ttl, renew: true, maxHold: $maxHold);
$short = $backend->lock('short', maxHold: $ttl);
$successor = $backend->remoteLock('key');

$short->lock();
Expect::between(0, $ttl, $short->remaining(), 'a maxHold below the lease');
$start = Clock::now();
$lock->lock();
$latest = Clock::now() + $maxHold;
Clock::until(fn () => $lock->remaining() === 0.0, 'the hold to end');
Expect::between($maxHold * 0.9, INF, Clock::now() - $start);
Expect::true($successor->lock($latest - Clock::now() + $backend->storedLease($ttl) + Clock::scaled(5)));
Expect::lost($lock);
Expect::lost($short);
Clock::until(fn () => !$short->isLocked(), 'the short hold to expire', Clock::scaled(10));
echo "done\n";
?>
--EXPECT--
done
