--TEST--
synchronized() runs the work under the lock, and always releases
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->lock('key');
$remote = $backend->remoteLock('key');

Expect::same([$lock, false], $lock->synchronized(fn ($given) => [$given, $remote->tryLock()]));
Expect::false($remote->isLocked());

$error = new DomainException();
Expect::same($error, Expect::throws(DomainException::class, fn () => $lock->synchronized(fn () => throw $error)));
Expect::same([null, 0], [$error->getPrevious(), $lock->holdCount()]);
Expect::false($remote->isLocked());

Expect::false($backend->lock('key')->synchronized(fn () => $remote->tryLock()), 'a temporary object');
Expect::true($remote->tryLock());
echo "done\n";
?>
--EXPECT--
done
