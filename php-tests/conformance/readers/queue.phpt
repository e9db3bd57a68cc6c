--TEST--
One release admits all the readers at the head of the queue, and none behind the next writer
--ENV--
NEEDS=readers order
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Queue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$queue = Queue::of($backend, 'key');
$lock = $backend->lock('key');
[$first, $second, $writer, $last] = array_map(fn () => $backend->remoteLock('key'), range(1, 4));
$lock->lock();
$queue->join($first, 'lockShared');
$queue->join($second, 'lockShared');
$queue->join($writer);
$queue->join($last, 'lockShared');

Expect::true($lock->unlock());
Expect::true($first->result() && $second->result());
Expect::same(2, $queue->length());
Expect::true($first->unlock() && $second->unlock());
Expect::true($writer->result(Clock::scaled(10)));
Expect::same(1, $queue->length());
Expect::true($writer->demote());
Expect::true($last->result());
echo "done\n";
?>
--EXPECT--
done
