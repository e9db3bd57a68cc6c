--TEST--
A killed reader frees its own share and no other
--ENV--
NEEDS=readers
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$options = ['ttl' => Clock::scaled(1.5), 'renew' => true];
$survivor = $backend->lock('key', ...$options);
[$doomed, $writer] = [$backend->remoteLock('key', ...$options), $backend->remoteLock('key')];
$doomed->lockShared();
$survivor->lockShared();

$doomed->process->kill();
Expect::false($writer->lock($backend->has('lease') ? Clock::scaled(2) : 0.1));
Expect::true($survivor->isHeld());
Expect::true($survivor->unlock());
Expect::true($writer->lock(Clock::scaled(10)));
echo "done\n";
?>
--EXPECT--
done
