--TEST--
A writer that queued behind a promoter does not pass for one afterwards
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisQueue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start('redis');
$queue = RedisQueue::of($backend, 'key');
[$first, $second, $writer] = array_map(fn () => $backend->remoteLock('key'), range(1, 3));
Expect::true($first->lockShared() && $second->lockShared());
$queue->join($first, 'promote', Clock::scaled(2));
$queue->join($writer);
Expect::false($first->result());
$queue->await(1);

$queue->join($second, 'promote');
Expect::true($first->unlock());
Expect::true($second->result());
Expect::true($second->unlock() && $writer->result());
echo "done\n";
?>
--EXPECT--
done
