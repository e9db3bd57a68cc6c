--TEST--
A release frees the key whether or not the claim has run, and however late the server is back
--FILE--
<?php

use DistLock\Harness\{Clock, EarlyEntry, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$stage = new EarlyEntry();
[$redis, $waiter] = [$stage->redis, $stage->waiter];
$stage->afterEntry('a first claim', fn (Closure $heal) => $heal());

$stage->afterEntry('a claim that did not run', function (Closure $heal) use ($redis, $waiter): void {
    $redis->call('SCRIPT', 'FLUSH');
    $waiter->begin('unlock');
    $heal();
    Expect::true($waiter->result());
    Expect::same(null, $redis->get('key'));
    Clock::pass(0.2);
    Expect::same(null, $redis->get('key'));
});

$redis->call('ACL', 'SETUSER', 'default', '-exists');
$stage->afterEntry('a refused EXISTS before it', function (Closure $heal) use ($redis, $waiter): void {
    $heal();
    Expect::true($waiter->unlock());
    Expect::same(null, $redis->get('key'));
    Expect::true(str_contains(strtolower(json_encode($redis->call('ACL', 'LOG'))), '"exists"'));
});
$redis->call('ACL', 'SETUSER', 'default', '+exists');

$stage->afterEntry('an outage that outlasts the grant', function () use ($stage, $redis, $waiter): void {
    $stage->proxy->holdReplies();
    Clock::until(fn () => in_array($redis->get('key'), [$waiter->token(), null], true), 'the claim to run');
    $stage->proxy->refuse();
    $waiter->peer->run(function ($context): void {
        try {
            $context->lock->unlock();
        } catch (DistLock\BackendException) {
        }
    });
    Clock::pass(1.4);
    $stage->proxy->heal();
    Clock::until(fn () => $redis->get('key') === null, 'the release', 10);
});
echo "done\n";
?>
--EXPECT--
done
