--TEST--
Permits go to waiters in order of arrival
--ENV--
NEEDS=permits order
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Queue};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$locks = array_map(fn () => $backend->remoteLock('key', permits: 2), range(1, 5));
Expect::true($locks[0]->lock() && $locks[1]->lock());
array_map(Queue::of($backend, 'key')->join(...), array_slice($locks, 2));

for ($turn = 0; $turn < 3; $turn++) {
    Expect::true($locks[$turn]->unlock());
    Expect::false($locks[$turn]->tryLock(), 'the permit is never free');
    Expect::true($locks[$turn + 2]->result(Clock::scaled(10)), "turn $turn");
}
echo "done\n";
?>
--EXPECT--
done
