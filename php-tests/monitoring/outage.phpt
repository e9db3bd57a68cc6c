--TEST--
An outage is an error event, and a loss that renewal finds is reported on PHP's own thread
--ENV--
NEEDS=pcntl
--FILE--
<?php

use DistLock\{BackendException, Event};
use DistLock\Harness\{Clock, Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer();
$types = [];
DistLock\listen(function (Event $event) use (&$types): void {
    $types[] = $event->type;
});

$lock = new RedisLock('key', $redis->url(), ttl: Clock::scaled(1.5), renew: true);
$lock->lock();
$redis->wipe();
Clock::pass(Clock::scaled(1.5));
Expect::same(['acquired'], $types, 'nothing runs behind the back of the script');
Expect::lost($lock);

$lock->lock();
$redis->kill();
Expect::throws(BackendException::class, $lock->unlock(...));
Expect::throws(BackendException::class, $lock->tryLock(...));
Expect::same(['acquired', 'lost', 'acquired', 'error', 'error'], $types);
['busy' => $busy, 'lost' => $lost, 'error' => $errors] = DistLock\stats()['backends']['redis'];
Expect::same([0, 1, 2], [$busy, $lost, $errors]);

$child = pcntl_fork() ?: exit(DistLock\stats()['backends']['redis']['acquired']);
pcntl_waitpid($child, $status);
Expect::same(0, $status, 'a forked child counts from zero');
echo "done\n";
?>
--EXPECT--
done
