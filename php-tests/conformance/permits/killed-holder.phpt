--TEST--
A killed holder's permit comes back, and only that one
--ENV--
NEEDS=permits
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$options = ['permits' => 2, 'ttl' => Clock::scaled(1.5), 'renew' => true];
$survivor = $backend->lock('key', ...$options);
[$doomed, $waiter] = [$backend->remoteLock('key', ...$options), $backend->remoteLock('key', ...$options)];
Expect::true($survivor->lock() && $doomed->lock());

$waiter->beginWait('lock');
$doomed->process->kill();
Expect::true($waiter->result());
Expect::false($backend->lock('key', ...$options)->tryLock());
Expect::true($survivor->unlock() && $waiter->unlock());
echo "done\n";
?>
--EXPECT--
done
