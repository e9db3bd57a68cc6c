--TEST--
A full etcd is an error that says so, and its locks can still be released and broken
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, EtcdCluster, EtcdProxy, Expect};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new EtcdCluster(1, ['--quota-backend-bytes', 1 << 20], 0.5);
$backend = $cluster->backend();
[$held, $lock] = [$backend->lock('held', ttl: 600), $backend->lock('key')];
[$detached, $broken] = [$backend->lock('detached'), $backend->remoteLock('broken', ttl: 600)];
Expect::true($held->lock() && $detached->lock() && $broken->lock());
$token = $detached->detach(600);

// Before 3.4.23 and 3.5.7, a full etcd refuses even a transaction that only deletes.
$proxy = new EtcdProxy($backend->stores[0]);
[$old, $owner] = [$proxy->backend->lock('old', ttl: 200), $backend->lock('old', ttl: 200)];
$proxy->holdBack(EtcdProxy::DELETE, EtcdProxy::FULL);
Expect::same([true, true, false], [$old->lock(), $old->unlock(), $old->isLocked()]);
Expect::true($owner->lock() && $old->resume($owner->detach(600), keepToken: true));
Expect::same([true, false], [$old->unlock(), $old->isLocked()]);
$break = function () use ($old): bool {
    try {
        return $old->forceUnlock();
    } catch (BackendException $error) {
        Expect::contains('NOSPACE', $error->getMessage());
        return false;
    }
};
$owner = $backend->remoteLock('old', ttl: 200);
$waited = Clock::measure(fn () => $owner->lock() && Clock::until($break, 'the lock to be broken'));
Expect::between(5, INF, $waited, 'a lease that its owner may use again must not be revoked');
Expect::false($owner->isHeld());

$filler = ['key' => 'eA==', 'value' => base64_encode(str_repeat('x', 100_000))];
Clock::until(fn () => !$cluster->client()->tryCall('kv/put', $filler, Clock::patience()), 'etcd to fill up');
Expect::throws(BackendException::class, $lock->tryLock(...), 'NOSPACE');
Expect::throws(BackendException::class, $lock->lock(...), 'compact');
Expect::throws(BackendException::class, fn () => $held->extend(6000), 'NOSPACE');
Expect::matches('/1 voting member.*\n.*NOSPACE/', implode("\n", DistLock\check($backend->url())));
Expect::same([true, true, false], [$held->isHeld(), $held->unlock(), $held->isLocked()]);
Expect::true($detached->resume($token, keepToken: true));
Expect::same([true, false], [$detached->unlock(), $detached->isLocked()]);
Expect::same([true, false], [$backend->lock('broken')->forceUnlock(), $broken->isHeld()]);
echo "done\n";
?>
--EXPECT--
done
