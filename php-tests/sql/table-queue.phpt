--TEST--
Table: waiters are served in order, past dead, stopped and impatient ones, and the queue decides no exclusion
--ENV--
NEEDS=mysql postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RemoteLock};

require __DIR__ . '/../support/bootstrap.php';

$blocked = [
    'mysql-table' => "SELECT COUNT(*) FROM information_schema.processlist
        WHERE db = DATABASE() AND state = 'User lock'",
    'postgres-table' => "SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event = 'advisory'",
];
// The queues by their documented names.
$isTaken = [
    'mysql-table' => "SELECT IS_USED_LOCK(CONCAT('distlock.queue.',
        CONVERT(LEFT(SHA2(
            CONCAT(CAST(DATABASE() AS BINARY), x'00', '`locks`', UNHEX(SHA2('key', 256))), 256), 48) USING ascii)))",
    'postgres-table' => "SELECT true FROM pg_locks WHERE classid = 'locks'::regclass AND mode = 'ExclusiveLock'
        AND objid = ('x' || left(encode(sha256('key'), 'hex'), 8))::bit(32)::int8 / 2",
];
foreach ($blocked as $name => $sql) {
    $backend = Backend::start($name)->withOptions('timeout=30');
    $pdo = $backend->stores[0]->pdo();
    $awaitBlocked = fn (int $count) => Clock::until(
        fn () => $pdo->query($sql)->fetchColumn() === $count,
        "$count to be behind the first waiter on $name",
    );
    $join = function (RemoteLock $waiter, int $place) use ($awaitBlocked): void {
        $waiter->begin('lock');
        $awaitBlocked($place);
    };
    $holder = $backend->remoteLock('key');
    $waiters = array_map(fn () => $backend->remoteLock('key'), range(0, 3));
    $holder->lock();
    $waiters[0]->begin('lock');
    Clock::until(fn () => $pdo->query($isTaken[$name])->fetchColumn(), 'a first waiter');
    array_map($join, array_slice($waiters, 1), [1, 2, 3]);

    // Each holder queues again, and so comes last.
    for ($turn = 0; $turn < 6; $turn++) {
        Expect::true($holder->unlock());
        $next = array_shift($waiters);
        Expect::true($next->result(), "$name, turn $turn");
        $awaitBlocked(2);
        $join($waiters[] = $holder, 3);
        $holder = $next;
    }

    $impatient = $backend->lock('key');
    Expect::false($impatient->lock(0.1), $name);
    $awaitBlocked(3);

    // The row is free, but it is the turn of a waiter that has stopped.
    [$frozen, $killed, $live, $last] = $waiters;
    $frozen->process->freeze();
    $killed->process->kill();
    Expect::true($holder->unlock());
    Expect::true($impatient->tryLock() && $impatient->unlock(), "$name, a single attempt does not queue");
    Expect::true($live->result(), $name);
    $frozen->process->thaw();
    $awaitBlocked(1);

    // With its sessions the queue is gone, and the row is not.
    $backend->stores[0]->killSessions();
    Expect::true($frozen->peer->staysBusy(0.2) && $last->peer->staysBusy(0.1), $name);
    $frozen->process->kill();
    Expect::true($live->unlock() && $last->result(), $name);
}
echo "done\n";
?>
--EXPECT--
done
