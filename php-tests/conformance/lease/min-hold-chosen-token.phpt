--TEST--
A slow release before the minimum never ends a later hold with the same token
--ENV--
NEEDS=lease proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied()->withOptions('timeout=600');
$minHold = Clock::scaled(0.4);
$first = $backend->remoteLock('key', ttl: 600, token: 'chosen', minHold: $minHold);
$second = $direct->lock('key', ttl: 600, token: 'chosen');
// The server then knows every request, and runs each when it first comes.
Expect::true($first->lock() && $first->unlock() && $first->lock(Clock::patience()));

$backend->eachProxy(fn ($proxy) => $proxy->holdReplies());
$first->begin('unlock');
$isEarly = $second->lock($minHold * 1.5);
$backend->eachProxy(fn ($proxy) => $proxy->heal());
Expect::true($first->result());
Expect::true($isEarly || $second->lock(Clock::patience()));
Expect::true($second->isHeld() && $second->unlock());
echo "done\n";
?>
--EXPECT--
done
