--TEST--
A login that stays silent keeps no later call from connecting
--ENV--
NEEDS=proxy
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied()->withOptions('timeout=600&connect_timeout=600');
$lock = $backend->lock('key');
$backend->eachProxy(fn ($proxy) => $proxy->dropReplies(1));
Expect::throws(BackendException::class, fn () => $lock->lock(0.05), 'connecting');
Clock::until(function () use ($lock) {
    try {
        return $lock->lock(0.05);
    } catch (BackendException) {
        return false;
    }
}, 'a second login');
Expect::true($lock->unlock());
$backend->eachProxy(fn ($proxy) => $proxy->cut());
echo "done\n";
?>
--EXPECT--
done
