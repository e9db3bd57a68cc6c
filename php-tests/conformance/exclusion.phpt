--TEST--
A held lock is busy for other objects and other processes, and only for its own key
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->lock('key');
$sibling = $backend->lock('key');
$remote = $backend->remoteLock('key');

Expect::true($lock->lock());
Expect::false($sibling->tryLock());
Expect::false($remote->tryLock());
Expect::false($sibling->unlock(), 'an object that does not hold');
Expect::false($remote->unlock(), 'a process that does not hold');
Expect::false($remote->lock(0));
Expect::true($backend->remoteLock('other key')->tryLock());

$remote->beginWait('lock');
Expect::true($remote->peer->staysBusy(0.2));
Expect::true($lock->unlock());
Expect::true($remote->result());
Expect::false($lock->tryLock());
Expect::true($remote->unlock());
Expect::true($sibling->tryLock());
Expect::true($sibling->unlock());
echo "done\n";
?>
--EXPECT--
done
