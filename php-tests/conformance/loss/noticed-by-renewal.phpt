--TEST--
Renewal notices a deleted hold, and does not bring it back
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->lock('key', ttl: Clock::scaled(3), renew: true);

$lock->lock();
$wiper = $backend->remoteLock('key');
Expect::true($wiper->forceUnlock());
Clock::until(fn () => $lock->remaining() === 0.0, 'the loss to show');
Expect::lost($lock);
Expect::true($wiper->tryLock());
echo "done\n";
?>
--EXPECT--
done
