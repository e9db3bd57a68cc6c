--TEST--
With no connection to spare, a waiter polls and a promoter keeps its hold
--ENV--
NEEDS=postgres pcntl
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

$sql = new SessionLocks('postgres');
$user = $sql->database->name;
$sql->database->pdo()->exec("CREATE USER $user CONNECTION LIMIT 1");
$limited = $sql->backend->withOptions("user=$user");
$rival = $sql->backend->remoteLock('key');
[$lock, $other] = [$limited->lock('key'), $limited->lock('other')];

$other->lock();
$rival->lock();
Expect::false($lock->lock(0.3));
$pid = getmypid();
$rival->peer->begin(function ($context) use ($pid) {
    $waiters = fn () => array_filter(DistLock\activity(), fn ($entry) => $entry->state === 'waiting');
    Clock::until(fn () => in_array($pid, array_column($waiters(), 'pid')), 'the wait to begin');
    $context->lock->unlock();
});
Expect::true($lock->lock());
$rival->result();

Expect::between(1, PHP_INT_MAX, $lock->fence());

Expect::true($lock->demote());
$rival->lockShared();
pcntl_async_signals(true);
pcntl_signal(SIGUSR1, function () use ($other, $rival, &$stillHeld) {
    $stillHeld = $other->isHeld();
    $rival->result();
    $rival->unlock();
});
$database = $sql->database;
$rival->peer->begin(function () use ($database, $pid) {
    $waiting = "SELECT 1 FROM pg_stat_activity WHERE usename = current_database() AND wait_event = 'advisory'";
    Clock::until(fn () => $database->pdo()->query($waiting)->fetch(), 'the promotion to block');
    posix_kill($pid, SIGUSR1);
});
Expect::true($lock->promote());
Expect::true($stillHeld);
Expect::true($lock->unlock() && $other->unlock());
echo "done\n";
?>
--EXPECT--
done
