--TEST--
unlock() frees the key although the idle connection died during the hold
--ENV--
NEEDS=lease proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$timeout = Clock::scaled(1);
$backend = $direct->proxied()->withOptions("timeout=$timeout");
$lock = $backend->lock('key', ttl: 3600);
$observer = $direct->remoteLock('key');

foreach (['cut', 'forgetConnections'] as $fault) {
    $lock->lock();
    $backend->eachProxy(fn ($proxy) => $proxy->$fault());
    $took = Clock::measure(fn () => Expect::true($lock->unlock(), $fault));
    Expect::between(0, 2 * $timeout + Clock::scaled(3), $took, $fault);
    Expect::true($observer->lock(Clock::scaled(5)), $fault);
    $observer->unlock();
}
echo "done\n";
?>
--EXPECT--
done
