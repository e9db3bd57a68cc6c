--TEST--
A reply that comes too late never answers the next request
--ENV--
NEEDS=proxy
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied()->withOptions('timeout=' . Clock::scaled(1));
$blocker = $direct->remoteLock('busy');
$blocker->lock();
$free = $backend->lock('free', ttl: 3600);
$busy = $backend->lock('busy');
$free->synchronized('is_object');

$backend->eachProxy(fn ($proxy) => $proxy->holdReplies());
Expect::throws(BackendException::class, $free->tryLock(...));
$backend->eachProxy(fn ($proxy) => $proxy->heal());

Expect::false($busy->tryLock());
Expect::false($busy->tryLock());
Expect::true($direct->remoteLock('free')->lock(Clock::scaled(10)), 'the unheard grant is taken back');
echo "done\n";
?>
--EXPECT--
done
