--TEST--
A promise that the backend cannot keep is refused, never weakened
--FILE--
<?php

use DistLock\UnsupportedException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->lock('key');
$other = $backend->lock('other');
$refusals = [
    'lease' => [
        'maxHold' => fn () => $backend->lock('other', maxHold: 5)->synchronized('is_object'),
        'detach' => $lock->detach(...),
        'resume' => fn () => $other->resume('token'),
        'forceUnlock' => $lock->forceUnlock(...),
    ],
    'fence' => ['fence' => $lock->fence(...)],
    'readers' => ['lockShared' => fn () => $other->lockShared(0)],
    'permits' => ['permits' => fn () => $backend->lock('other', permits: 2)->synchronized('is_object')],
];

$lock->lock();
foreach ($refusals as $capability => $calls) {
    foreach ($backend->has($capability) ? [] : $calls as $name => $call) {
        Expect::throws(UnsupportedException::class, $call, 'RedisLock', $name);
    }
}
Expect::false($other->isLocked());
Expect::true($lock->unlock(), 'the hold is untouched');
echo "done\n";
?>
--EXPECT--
done
