--TEST--
A stopped waiter holds up the queue for a few seconds, and does not believe its grant
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

// All cases share one stretch of time.
$cases = [];
foreach (SessionLocks::each() as $sql) {
    $holder = $sql->backend->lock('key');
    $holder->lock();
    $waiters = [];
    foreach (range(1, 3) as $count) {
        $waiters[] = $waiter = $sql->backend->remoteLock('key');
        $waiter->begin('lock');
        $sql->awaitWaiters($count);
    }
    $waiters[0]->process->freeze();
    $waiters[1]->process->freeze();
    $cases[] = [$sql, $holder, ...$waiters];
}
array_map(fn ($case) => $case[1]->unlock(), $cases);
foreach ($cases as [$sql, , , , $live]) {
    Expect::true($live->result(25), $sql->name);
}
// The winner has the usual 30 s of silence back.
Clock::pass(3.5);
foreach ($cases as [$sql, , $stopped, , $live]) {
    $stopped->process->thaw();
    $sql->awaitWaiters(1);
    Expect::true($live->unlock(), $sql->name);
    Expect::true($stopped->result(), $sql->name);
}
echo "done\n";
?>
--EXPECT--
done
