--TEST--
The background thread sees the claim through while PHP is busy, also on a full server
--FILE--
<?php

use DistLock\Harness\{Clock, EarlyEntry, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$stage = new EarlyEntry();
[$redis, $waiter] = [$stage->redis, $stage->waiter];
// From here on the waiter names the claim's script by its hash, and must send it again after a flush.
$stage->afterEntry('a first claim', fn (Closure $heal) => $heal());

$stage->afterEntry('a busy holder', function (Closure $heal) use ($redis, $waiter): void {
    $redis->call('SCRIPT', 'FLUSH');
    $redis->call('CONFIG', 'SET', 'maxmemory', 1);
    $heal();
    Clock::pass(1.1);
    $redis->call('CONFIG', 'SET', 'maxmemory', 0);
    $waiter->assertHeld();
    Expect::same($waiter->token(), $redis->get('key'));
    Expect::between(2000, 30000, $redis->call('PTTL', 'key'));
});
echo "done\n";
?>
--EXPECT--
done
