--TEST--
A frozen waiter holds up the queue only briefly, and does not believe its stale grant
--ENV--
NEEDS=lease wakeup
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Queue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$queue = Queue::of($backend, 'key');
$lock = $backend->lock('key');
[$frozen, $live] = [$backend->remoteLock('key', ttl: 600), $backend->remoteLock('key')];
$lock->lock();
$queue->join($frozen);
$queue->join($live);

$frozen->process->freeze();
Expect::true($lock->unlock());
Expect::true($live->result(Clock::scaled(10)));

$frozen->process->thaw();
$queue->await(1);
Expect::true($frozen->peer->staysBusy(0.2));
Expect::true($live->unlock());
Expect::true($frozen->result());
Expect::between(500, $backend->storedLease(600), $lock->holder()->remaining, 'the short grant became the full lease');
echo "done\n";
?>
--EXPECT--
done
