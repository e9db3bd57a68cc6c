--TEST--
Waiters are served in order of arrival, and nobody gets in between
--ENV--
NEEDS=lease wakeup
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Queue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$queue = Queue::of($backend, 'key');
$holder = $backend->remoteLock('key');
$waiters = array_map(fn () => $backend->remoteLock('key'), range(1, 4));
$holder->lock();
array_map($queue->join(...), $waiters);

// Each holder queues again at once, and so comes last.
for ($turn = 0; $turn < 8; $turn++) {
    Expect::true($holder->unlock());
    if ($backend->has('order')) {
        Expect::false($holder->tryLock(), 'the key is never free');
    }
    $next = array_shift($waiters);
    Expect::true($next->result(Clock::scaled(10)), "turn $turn");
    $queue->await(3);
    $waiters[] = $queue->join($holder);
    $holder = $next;
}
echo "done\n";
?>
--EXPECT--
done
