--TEST--
A release that failed is finished in the background
--ENV--
NEEDS=proxy lease
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied();
[$generated, $chosen] = [$backend->lock('generated', ttl: 3600), $backend->lock('chosen', ttl: 3600, token: 'mine')];
Expect::true($chosen->lock() && $generated->lock());
$backend->eachProxy(fn ($proxy) => $proxy->refuse());
Expect::throws(BackendException::class, $chosen->unlock(...));
Expect::throws(BackendException::class, $generated->unlock(...));
$backend->eachProxy(fn ($proxy) => $proxy->heal());
Expect::true($direct->remoteLock('generated')->lock(Clock::scaled(10)));
Expect::true($direct->lock('chosen')->isLocked(), "a chosen token may by now be another hold's");
echo "done\n";
?>
--EXPECT--
done
