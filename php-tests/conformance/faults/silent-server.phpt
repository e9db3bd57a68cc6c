--TEST--
A silent server is an error within the timeout, and what it grants late is taken back
--ENV--
NEEDS=proxy
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$timeout = Clock::scaled(0.5);
$backend = $direct->proxied()->withOptions("timeout=$timeout&connect_timeout=$timeout");
$lock = $backend->lock('key', ttl: 3600);
$direct->lock('key')->synchronized('is_object');
$lock->synchronized('is_object');

$backend->eachProxy(fn ($proxy) => $proxy->blackHole());
foreach ([$lock->tryLock(...), $lock->lock(...), fn () => $lock->lock(0.05), $lock->isLocked(...)] as $index => $call) {
    $took = Clock::measure(fn () => Expect::throws(BackendException::class, $call, '127.0.0.1:', "call $index"));
    Expect::between(0.05, 4 * $timeout + Clock::scaled(3), $took, "call $index");
}
Expect::same(0, $lock->holdCount());

$backend->eachProxy(fn ($proxy) => $proxy->heal());
Clock::until(fn () => !array_sum($backend->eachProxy(fn ($proxy) => $proxy->counts()['queued'])), 'the late requests');
Expect::true($lock->lock(Clock::scaled(10)));
Expect::true($lock->unlock());
echo "done\n";
?>
--EXPECT--
done
