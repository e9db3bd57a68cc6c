--TEST--
A forceUnlock() or an unlock by token that arrives late leaves the next hold alone
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, EtcdProxy, Expect};

require __DIR__ . '/../support/bootstrap.php';

$direct = Backend::start('etcd');
$proxy = new EtcdProxy($direct->stores[0]);
$backend = $proxy->backend->withOptions('timeout=' . Clock::scaled(1));
// The next hold has the same key in etcd, and even the same token.
$holder = $direct->lock('key', ttl: 600, token: 'mine');
$removals = [
    'forceUnlock' => fn (EtcdLock $lock) => $lock->forceUnlock(),
    'by token' => fn (EtcdLock $lock) => $lock->resume('mine', keepToken: true) && $lock->unlock(),
];
foreach ($removals as $what => $remove) {
    Expect::true($holder->lock(), $what);
    $proxy->holdBack(EtcdProxy::DELETE);
    Expect::throws(BackendException::class, fn () => $remove($backend->lock('key')), what: $what);
    Expect::true($holder->unlock() && $holder->lock(), $what);
    Expect::between(1, INF, $proxy->replay(), $what);
    Expect::true($holder->isHeld() && $holder->unlock(), $what);
}
echo "done\n";
?>
--EXPECT--
done
