--TEST--
PostgreSQL: promotion and demotion pass queued writers, and new readers do not
--ENV--
NEEDS=postgres pcntl
--FILE--
<?php

use DistLock\{DeadlockException, LostException};
use DistLock\Harness\{Expect, Peer, SessionLocks};

require __DIR__ . '/../support/bootstrap.php';

foreach (SessionLocks::each('postgres', 'pgbouncer') as $sql) {
    $backend = $sql->backend;
    [$reader, $late, $bystander] = [$backend->lock('key'), $backend->lock('key'), $backend->lock('other')];
    [$promoter, $writer] = [$backend->remoteLock('key'), $backend->remoteLock('key')];
    $bystander->lock();
    $reader->lockShared();
    $promoter->lockShared();
    Expect::false($reader->promote(0));
    Expect::false($reader->promote(0.05));
    Expect::true($late->tryLockShared() && $late->unlock(), 'a failed promotion has left the queue');

    $promoter->begin('promote');
    $sql->awaitWaiters(1);
    Expect::false($late->tryLockShared(), 'behind a promoter');
    $writer->begin('lock');
    $sql->awaitWaiters(2);
    Expect::false($reader->promote(1000), 'the second promoter');
    Expect::throws(DeadlockException::class, $reader->promote(...));
    Expect::true($reader->unlock());
    Expect::true($promoter->result());
    $fence = $promoter->fence();
    Expect::true($promoter->demote());
    Expect::false($late->tryLockShared(), 'behind a writer');
    Expect::true($promoter->promote(0), 'ahead of a writer');
    Expect::between($fence + 1, PHP_INT_MAX, $promoter->fence());
    Expect::true($promoter->unlock());
    Expect::true($writer->result());

    $promoter->begin('lock');
    $sql->awaitWaiters(1);
    Expect::true($writer->demote());
    Expect::same(1, $sql->waiters(), 'a demotion leaves no gap');
    Expect::true($writer->unlock());
    Expect::true($promoter->result() && $promoter->unlock());
    Expect::true($bystander->unlock());
    Expect::same(0, $sql->advisoryLocks(), $sql->name);

    // Signal handlers use the session that a promotion blocks.
    $reader->lockShared();
    $peer = new Peer();
    $peer->begin(function ($context) use ($backend) {
        [$lock, $other] = [$backend->lock('key'), $backend->lock('other')];
        pcntl_async_signals(true);
        pcntl_signal(SIGUSR1, fn () => $context->tell([$other->isHeld(), $other->unlock()]));
        pcntl_signal(SIGUSR2, fn () => $context->tell($lock->unlock()));
        $other->lock();
        $lock->lockShared();
        $lock->promote();
    });
    $sql->awaitWaiters(1);
    $peer->process->signal(SIGUSR1);
    Expect::same([true, true], $peer->hear());
    $sql->awaitWaiters(1);
    $peer->process->signal(SIGUSR2);
    Expect::true($peer->hear());
    Expect::throws(LostException::class, $peer->result(...));
    Expect::true($reader->unlock());
    Expect::same(0, $sql->advisoryLocks(), $sql->name);
}
echo "done\n";
?>
--EXPECT--
done
