--TEST--
A waiter that enters on the message is certain only of its grant, until the claim is answered
--FILE--
<?php

use DistLock\Harness\{Clock, EarlyEntry, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$stage = new EarlyEntry();
[$redis, $waiter] = [$stage->redis, $stage->waiter];

$stage->afterEntry('a claim that never arrives', function () use ($stage, $redis, $waiter): void {
    Expect::different($waiter->token(), $redis->get('key'));
    Expect::between(-2, 1000, $redis->call('PTTL', 'key'));
    Expect::true($stage->holder->lock(Clock::patience()));
    Expect::throws(Throwable::class, fn () => $waiter->assertHeld(), 'was lost');
    $stage->holder->unlock();
});

$stage->afterEntry('a claim that finds the key free', function (Closure $heal) use ($redis, $waiter): void {
    $redis->call('DEL', 'key');
    $heal();
    Expect::false($waiter->isHeld());
    Expect::same(null, $redis->get('key'));
    Expect::false($waiter->unlock());
});
echo "done\n";
?>
--EXPECT--
done
