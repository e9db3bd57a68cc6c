--TEST--
Calls that wait for a grace let other Fibers run
--ENV--
NEEDS=flush
--FILE--
<?php

use DistLock\Harness\{Backend, EventLoop, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=60');
Expect::true(($holder = $backend->lock('held'))->lock());
$backend->eachStore(fn ($store) => $store->flush());
Expect::true($holder->isHeld());

$loop = new EventLoop();
foreach (['resume' => ['token'], 'unlockByToken' => ['token'], 'forceUnlock' => []] as $method => $arguments) {
    $call = $loop->spawn(fn () => $backend->lock('key')->$method(...$arguments));
    $loop->sleep(0.1);
    Expect::true($call->isSuspended(), $method);
    $loop->forget($call);
    Expect::throws(DomainException::class, fn () => $call->throw(new DomainException()));
}
Expect::true($holder->unlock());
echo "done\n";
?>
--EXPECT--
done
