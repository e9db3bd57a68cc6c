--TEST--
PostgreSQL table: a release wakes the waiter, also from behind a pooler
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, PgBouncerServer};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('postgres-table');
$pooler = new PgBouncerServer($backend->stores[0]);
$waiter = $backend->remoteLock('key', retryInterval: 3600);
foreach ([$backend->lock('key'), $backend->withOptions("port=$pooler->port")->lock('key')] as $lock) {
    foreach (['unlock', 'forceUnlock'] as $how) {
        // Left alone, it would look a third time after 0.45 s. A busy machine may need several rounds to show less.
        Clock::until(function () use ($lock, $waiter, $how): bool {
            $lock->lock();
            $waiter->beginWait('lock');
            Clock::pass(0.1);
            Expect::true($lock->$how() && $waiter->result() && $waiter->unlock());
            $lock->unlock();
            return $waiter->waited() < 0.4 && $waiter->attempts() === 3;
        }, "a wake-up by $how()");
    }
}
echo "done\n";
?>
--EXPECT--
done
