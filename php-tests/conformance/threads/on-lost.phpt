--TEST--
onLost runs on the thread whose hold is lost, and on no other
--ENV--
NEEDS=threads lease
--FILE--
<?php

use DistLock\Harness\{Backend, Barrier, Clock, EmbedHost, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$host = new EmbedHost(requestsPerThread: 1);
[$held, $stopped] = [new Barrier(2), new Barrier(2)];
$outputs = $host->serve(['loser', 'keeper'], function ($role) use ($backend, $held, $stopped) {
    $lock = $backend->lock($role, onLost: fn () => print "lost $role");
    $lock->lock();
    $held->await();
    $role === 'keeper' && $backend->lock('loser')->forceUnlock();
    for ($end = Clock::now() + Clock::patience(); $role === 'loser' && $lock->remaining() > 0 && Clock::now() < $end;) {
    }
    Clock::pass(0.1);
    $stopped->await();
});
sort($outputs);
Expect::same(['', 'lost loser'], $outputs);
echo "done\n";
?>
--EXPECT--
done
