--TEST--
Five killed waiters and one that timed out do not hold up the next
--ENV--
NEEDS=lease wakeup
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Queue, RemoteLock};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$queue = Queue::of($backend, 'key');
$lock = $backend->lock('key');
$doomed = array_map(fn () => $backend->remoteLock('key'), range(1, 5));
[$impatient, $live] = [$backend->remoteLock('key'), $backend->remoteLock('key')];
$lock->lock();

array_map($queue->join(...), $doomed);
Expect::false($impatient->lock(0.2));
$queue->await(5);
$queue->join($live);
array_map(fn (RemoteLock $waiter) => $waiter->process->kill(), $doomed);
// A request gives the server its chance to see the closed connections.
$lock->isHeld();

Expect::true($lock->unlock());
// etcd knows a dead waiter only by its lease.
if ($backend->has('order') && $backend->name !== 'etcd') {
    Expect::same($live->process->pid, $lock->holder()?->pid, 'the release itself skips them');
}
Expect::true($live->result(Clock::scaled($backend->name === 'etcd' ? 10 : 4)));
$queue->await(0);
echo "done\n";
?>
--EXPECT--
done
