--TEST--
A waiting call survives one lost reply, and does not block on its own first attempt
--ENV--
NEEDS=proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied()->withOptions('timeout=' . Clock::scaled(1));
$lock = $backend->lock('key', ttl: 3600);
$observer = $direct->remoteLock('key');
$lock->synchronized('is_object');

$backend->eachProxy(fn ($proxy) => $proxy->dropReplies(1));
Expect::true($lock->lock(Clock::patience()));
Expect::false($observer->tryLock());
Expect::true($lock->unlock());
Expect::true($observer->lock(Clock::scaled(10)));
echo "done\n";
?>
--EXPECT--
done
