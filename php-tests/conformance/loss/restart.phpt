--TEST--
With no grace, a server restart loses the hold, and the same object then locks again
--ENV--
NEEDS=restart
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=0');
$lock = $backend->lock('key', ttl: 600);
$idle = $backend->lock('idle');
$restart = fn () => $backend->eachStore(fn ($server) => $server->restart());

$lock->lock();
$restart();
// The successor of a fresh server can get the very CAS number that the old holder had.
$successor = $backend->remoteLock('key');
Expect::true($successor->tryLock());
Expect::lost($lock);
Expect::true($successor->unlock());

Expect::throws(LostException::class, fn () => $lock->synchronized($restart));
$restart();
Expect::true($idle->lock(), 'the pooled connection is stale');
Expect::true($idle->unlock());
echo "done\n";
?>
--EXPECT--
done
