--TEST--
A lock cannot be cloned or serialized, nor replaced while it is in use
--FILE--
<?php

use DistLock\Testing\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$lock = $backend->lock('key');
$lock->lock();

Expect::throws(Throwable::class, fn () => clone $lock, 'detach()');
Expect::throws(Throwable::class, fn () => serialize($lock), 'detach()');
Expect::throws(Throwable::class, fn () => unserialize('O:9:"RedisLock":0:{}'));
Expect::throws(Error::class, fn () => $lock->synchronized(fn () => $lock->__construct('other', $backend->url())));
Expect::false($lock == $backend->lock('other'));
Expect::same('key', $lock->key());
Expect::true($lock->unlock());

$empty = (new ReflectionClass(RedisLock::class))->newInstanceWithoutConstructor();
foreach (['lock', 'unlock', 'key', 'remaining', 'isLocked', 'holdCount'] as $method) {
    Expect::throws(Error::class, $empty->$method(...), 'construct', $method);
}
Expect::contains('RedisLock', print_r($empty, true));
echo "done\n";
?>
--EXPECT--
done
