--TEST--
A waiter that has been silent for 1.5 s is skipped, and queues again when it wakes
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisQueue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start('redis');
$queue = RedisQueue::of($backend, 'key');
$lock = $backend->lock('key');
$lock->lock();
$silent = $queue->join($backend->remoteLock('key'));
$live = $queue->join($backend->remoteLock('key'));

$silent->process->freeze();
Clock::pass(1.7);
Expect::true($lock->unlock());
Expect::same($live->process->pid, $lock->holder()?->pid);
Expect::true($live->result());

$silent->process->thaw();
$queue->await(1);
Expect::true($live->unlock());
Expect::true($silent->result());
echo "done\n";
?>
--EXPECT--
done
