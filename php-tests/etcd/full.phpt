--TEST--
A full etcd is an error that says so, and still takes a release
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, EtcdCluster, Expect};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new EtcdCluster(1, ['--quota-backend-bytes', 1 << 20], 0.5);
$backend = $cluster->backend();
[$held, $lock] = [$backend->lock('held', ttl: 600), $backend->lock('key')];
$held->lock();
$filler = ['key' => 'eA==', 'value' => base64_encode(str_repeat('x', 100_000))];
Clock::until(fn () => !$cluster->client()->tryCall('kv/put', $filler, Clock::patience()), 'etcd to fill up');
Expect::throws(BackendException::class, $lock->tryLock(...), 'NOSPACE');
Expect::throws(BackendException::class, $lock->lock(...), 'compact');
Expect::throws(BackendException::class, fn () => $held->extend(6000), 'NOSPACE');
Expect::matches('/1 voting member.*\n.*NOSPACE/', implode("\n", DistLock\check($backend->url())));
Expect::same([true, true, false], [$held->isHeld(), $held->unlock(), $held->isLocked()]);
echo "done\n";
?>
--EXPECT--
done
