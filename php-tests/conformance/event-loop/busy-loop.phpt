--TEST--
A loop that is busy for longer than the timeout does not make a login fail
--ENV--
NEEDS=proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, EventLoop, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$timeout = Clock::scaled(1);
$backend = Backend::start()->proxied()->withOptions("timeout=$timeout");
$backend->eachProxy(fn ($proxy) => $proxy->delay(0.02));
$loop = new EventLoop();
$lock = $backend->lock('key');
$fiber = $loop->spawn(fn () => $lock->tryLock() && $lock->unlock());
Clock::pass(1.2 * $timeout);
$loop->run();
Expect::true($fiber->getReturn());
echo "done\n";
?>
--EXPECT--
done
