--TEST--
A dead server is an error that names it, never a busy lock
--ENV--
NEEDS=proxy
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied();
$lock = $backend->lock('key', onTimeout: fn () => print "an outage is no timeout\n");
$calls = [
    'tryLock' => $lock->tryLock(...),
    'lock' => $lock->lock(...),
    'lock(0)' => fn () => $lock->lock(0),
    'lock(600)' => fn () => $lock->lock(600),
    'synchronized' => fn () => $lock->synchronized(fn () => print "ran\n"),
    'isLocked' => $lock->isLocked(...),
    'holder' => $lock->holder(...),
];

foreach (['never connected', 'connected before'] as $state) {
    $backend->eachProxy(fn ($proxy) => $proxy->refuse());
    foreach ($calls as $name => $call) {
        $error = Expect::throws(BackendException::class, $call, what: "$name, $state");
        Expect::matches('/127\.0\.0\.1:\d+.*(refused|closed|reset)/is', $error->getMessage(), "$name, $state");
    }
    $backend->eachProxy(fn ($proxy) => $proxy->heal());
    Expect::true($lock->tryLock(), 'once it is back');
    Expect::true($lock->unlock());
}
echo "done\n";
?>
--EXPECT--
done
