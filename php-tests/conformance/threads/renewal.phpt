--TEST--
The end of one thread leaves another thread's hold renewed
--ENV--
NEEDS=threads lease
--FILE--
<?php

use DistLock\Harness\{Backend, Barrier, Clock, EmbedHost, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$host = new EmbedHost(requestsPerThread: 1);
$ttl = Clock::scaled(1.5);
[$opened, $held] = [new Barrier(2), new Barrier(2)];
$outputs = $host->serve(['opener', 'holder'], function ($role) use ($backend, $ttl, $opened, $held) {
    $lock = $backend->lock($role, ttl: $ttl, renew: true);
    $role === 'opener' && $lock->lock();
    $opened->await();
    $role === 'holder' && $lock->lock();
    $held->await();
    if ($role === 'holder') {
        Clock::pass(1.2 * $backend->storedLease($ttl));
        echo json_encode([$backend->canLock('opener'), $lock->isHeld(), $lock->unlock()]);
    }
});
Expect::same(['', '[true,true,true]'], $outputs);
echo "done\n";
?>
--EXPECT--
done
