--TEST--
No waiter enters on a message whose grant is over, or was never written
--FILE--
<?php

use DistLock\Harness\{Clock, EarlyEntry, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$stage = new EarlyEntry();
[$redis, $waiter, $holder] = [$stage->redis, $stage->waiter, $stage->holder];
$entry = function () use ($stage, $redis): array {
    $name = Clock::until(fn () => $stage->queue->sideKey('waiters'), 'a waiter');
    [$ticket, $fields] = $redis->call('HGETALL', $name);
    return [$ticket, ...explode(' ', $fields)];
};
$staysOut = function (string $what) use ($waiter, $holder): void {
    Expect::true($waiter->peer->staysBusy(0.15), $what);
    Expect::true($holder->unlock() && $waiter->result() && $waiter->unlock(), $what);
};

$stage->holdBriefly();
$stage->queueUp();
$waiter->process->freeze();
$holder->unlock();
Expect::true($holder->lock(Clock::patience()));
$waiter->process->thaw();
$staysOut('a grant that ran out while its waiter was stopped');

$stage->holdBriefly();
$stage->queueUp();
[$ticket, $look, , $channel] = $entry();
Clock::until(fn () => $entry()[1] !== $look, 'the next look');
Expect::same(1, $redis->call('PUBLISH', substr($channel, 1), "$look $ticket"));
Expect::true($waiter->peer->staysBusy(0.15), 'a message that follows an earlier look');
$redis->call('PUBLISH', substr($channel, 1), $ticket);
$staysOut('a bare ticket, as the first release sends it');

$stage->holdBriefly();
$redis->call('ACL', 'SETUSER', 'other', 'on', '>secret', '~*', '&*', '+@all');
$other = new RedisLock('key', "redis://other:secret@{$redis->address()}");
$other->lock();
$stage->queue->join($waiter);
$redis->call('ACL', 'SETUSER', 'other', '-set');
Expect::throws(DistLock\BackendException::class, $other->unlock(...));
Expect::true($waiter->result() && $waiter->isHeld(), 'a grant that could not be written');
echo "done\n";
?>
--EXPECT--
done
