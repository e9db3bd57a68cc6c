--TEST--
A login that outlasts its caller goes on, and a later call uses it
--ENV--
NEEDS=proxy
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied()->withOptions('timeout=600&connect_timeout=600');
$lock = $backend->lock('key');
$backend->eachProxy(fn ($proxy) => $proxy->holdReplies());
foreach ([1, 2] as $call) {
    Expect::throws(BackendException::class, fn () => $lock->lock(0.05), 'connecting');
}
$backend->eachProxy(fn ($proxy) => $proxy->heal());
Expect::true($lock->lock(Clock::patience()) && $lock->unlock());
Expect::same(1, max($backend->eachProxy(fn ($proxy) => $proxy->counts()['connections'])));
echo "done\n";
?>
--EXPECT--
done
