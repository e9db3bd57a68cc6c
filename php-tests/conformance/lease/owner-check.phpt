--TEST--
The store itself refuses to release or extend for anyone but the owner
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$successor = $backend->remoteLock('key', ttl: 600);

// Until its next look, each former owner believes in its lease, so only the store can stop it.
$calls = [
    'unlock' => fn ($lock) => Expect::lost($lock),
    'extend' => fn ($lock) => Expect::false($lock->extend(5)),
    'isHeld' => fn ($lock) => Expect::false($lock->isHeld()),
    'detach' => fn ($lock) => Expect::throws(LostException::class, fn () => $lock->detach(5)),
    'destructor' => fn () => null,
];
foreach ($calls as $name => $call) {
    $former = $backend->lock('key', ttl: 600);
    $former->lock();
    Expect::true($successor->forceUnlock());
    $successor->lock();
    $call($former);
    @$former = null;
    Expect::between(500, INF, $backend->lock('key')->holder()?->remaining, $name);
    Expect::true($successor->unlock(), $name);
}
Expect::false($successor->forceUnlock(), 'nobody holds');
echo "done\n";
?>
--EXPECT--
done
