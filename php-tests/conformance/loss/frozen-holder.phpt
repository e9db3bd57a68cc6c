--TEST--
A holder that was stopped past its lease finds out, and spares its successor
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$successor = $backend->lock('key');
$paused = $backend->remoteLock('key', ttl: Clock::scaled(1), renew: true);

$paused->peer->begin(function ($context) {
    $context->lock->synchronized(function ($lock) use ($context) {
        $context->tell('held');
        $context->hear();
        $context->tell([$lock->remaining(), $lock->extend()]);
    });
});
$paused->peer->hear();
$paused->process->freeze();
Expect::true($successor->lock(Clock::patience()));
$paused->peer->tell('go on');
$paused->process->thaw();

Expect::same([0.0, false], $paused->peer->hear());
Expect::throws(LostException::class, $paused->result(...));
Expect::true($successor->unlock());
echo "done\n";
?>
--EXPECT--
done
