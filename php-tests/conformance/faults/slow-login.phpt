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
$began = hrtime(true);
foreach ([1, 2] as $call) {
    Expect::throws(BackendException::class, fn () => $lock->lock(0.05), 'connecting');
}
$backend->eachProxy(fn ($proxy) => $proxy->heal());
Expect::true($lock->lock(Clock::patience()) && $lock->unlock());
// A second login may begin after 2 s.
$connections = max($backend->eachProxy(fn ($proxy) => $proxy->counts()['connections']));
Expect::true($connections <= 1 + intdiv(hrtime(true) - $began, 2_000_000_000));
echo "done\n";
?>
--EXPECT--
done
