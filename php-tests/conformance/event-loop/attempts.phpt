--TEST--
Connecting and attempts suspend too, and one that is cancelled is taken back
--ENV--
NEEDS=proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, EventLoop, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied()->withOptions('timeout=600&connect_timeout=600');
$observer = $direct->remoteLock('key');
$loop = new EventLoop();
$lock = $backend->lock('key', ttl: 3600);

$backend->eachProxy(fn ($proxy) => $proxy->blackHole());
$connecting = $loop->spawn(fn () => $lock->tryLock() && $lock->unlock());
$loop->sleep(0.05);
Expect::true($connecting->isSuspended());
$backend->eachProxy(fn ($proxy) => $proxy->heal());
$loop->run();
Expect::true($connecting->getReturn());

$backend->eachProxy(fn ($proxy) => $proxy->holdReplies());
$attempt = $loop->spawn($lock->tryLock(...));
$loop->runUntil(fn () => $observer->isLocked(), 'the grant whose reply is held up');
$loop->forget($attempt);
Expect::throws(DomainException::class, fn () => $attempt->throw(new DomainException()));
$backend->eachProxy(fn ($proxy) => $proxy->heal());
Expect::true($observer->lock(Clock::scaled(10)));
echo "done\n";
?>
--EXPECT--
done
