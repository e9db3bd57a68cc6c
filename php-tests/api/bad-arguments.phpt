--TEST--
A bad value is a ValueError that names its parameter
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
foreach (['', str_repeat('k', 1025), str_repeat('k', 10 << 20), 'a~distlock~b'] as $key) {
    $error = Expect::throws(ValueError::class, fn () => $backend->lock($key), 'key', substr($key, 0, 20));
    Expect::between(1, 2000, strlen($error->getMessage()));
}
Expect::throws(ValueError::class, fn () => $backend->lock('lock~', prefix: '~dist'), '~distlock~');

$badOptions = [
    'ttl' => [NAN, -1, 0, -INF, 0.0001, 1e18, PHP_FLOAT_MAX],
    'maxHold' => [NAN, -1, 0],
    'retryInterval' => [NAN, -1],
    'retryCount' => [-1, PHP_INT_MIN],
    'permits' => [0, -1, 10001, PHP_INT_MAX],
    'prefix' => [str_repeat('p', 1025), '~distlock~'],
    'token' => ['', str_repeat('t', 1025)],
];
foreach ($badOptions as $name => $values) {
    foreach ($values as $index => $value) {
        Expect::throws(ValueError::class, fn () => $backend->lock('key', ...[$name => $value]), $name, "$name $index");
    }
}

$lock = $backend->lock('key');
foreach ([NAN, -1, -INF] as $wait) {
    Expect::throws(ValueError::class, fn () => $lock->lock($wait), 'wait');
    Expect::throws(ValueError::class, fn () => $lock->synchronized('is_object', $wait), 'wait');
}
Expect::throws(ValueError::class, fn () => $lock->resume(''), 'token');
Expect::false($lock->isLocked());

$lock->lock();
foreach ($badOptions['ttl'] as $ttl) {
    Expect::throws(ValueError::class, fn () => $lock->extend($ttl), 'ttl');
    Expect::throws(ValueError::class, fn () => $lock->detach($ttl), 'ttl');
}
Expect::true($lock->unlock(), 'a refused call loses nothing');
echo "done\n";
?>
--EXPECT--
done
