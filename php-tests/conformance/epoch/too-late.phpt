--TEST--
A holder that sleeps through the grace has lost, even if its key is free again
--ENV--
NEEDS=flush
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=0.2');
$holder = $backend->remoteLock('key', ttl: 600);
$holder->lock();
$holder->process->freeze();
$backend->eachStore(fn ($store) => $store->flush());
Expect::true($backend->canLock('key'));
$holder->process->thaw();
Expect::lost($holder);
Expect::false($holder->isLocked());
echo "done\n";
?>
--EXPECT--
done
