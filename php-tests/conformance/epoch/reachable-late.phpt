--TEST--
A server that can be reached only long after its restart, as behind a readiness probe, has a grace too
--ENV--
NEEDS=flush restart proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied()->withOptions('grace=' . Clock::scaled(2));
[$holder, $rival] = [$backend->remoteLock('key', ttl: 600), $backend->remoteLock('key')];
Expect::true($holder->tryLock() && !$rival->tryLock());

$backend->eachProxy(fn ($proxy) => $proxy->refuse());
$backend->eachStore(fn ($store) => $store->restart());
Clock::pass(11);
$holder->process->freeze();
$backend->eachProxy(fn ($proxy) => $proxy->heal());
$rival->begin('tryLock');
$rival->peer->staysBusy(0.2);
$holder->process->thaw();
Expect::false($rival->result());
Expect::true($holder->unlock());
echo "done\n";
?>
--EXPECT--
done
