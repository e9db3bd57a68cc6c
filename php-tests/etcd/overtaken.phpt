--TEST--
A write that is overtaken between its look and its arrival makes no second holder
--FILE--
<?php

use DistLock\Harness\{Backend, EtcdProxy, Expect};

require __DIR__ . '/../support/bootstrap.php';

$direct = Backend::start('etcd');
$proxy = new EtcdProxy($direct->stores[0]);
[$slow, $lock] = [$proxy->backend->remoteLock('key', ttl: 600), $direct->lock('key', ttl: 600)];
$change = '/mod_revision.*request_put/';

// A reader has seen only another reader, which then promotes.
Expect::true($lock->lockShared());
$proxy->interpose($change, fn () => $slow->begin('tryLockShared'), fn () => Expect::true($lock->promote(0)));
Expect::false($slow->result());
Expect::true($lock->unlock());

// A renewal must not bring back a hold that was broken.
Expect::true($slow->lock());
$replace = fn () => Expect::true($lock->forceUnlock() && $lock->tryLock());
$proxy->interpose($change, fn () => $slow->begin('extend', 6000), $replace);
Expect::false($slow->result());
Expect::same(1, count($direct->stores[0]->client()->entries($direct->stores[0]->path)));
Expect::true($lock->unlock());
echo "done\n";
?>
--EXPECT--
done
