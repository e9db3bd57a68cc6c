--TEST--
Locking an object that dies with the call warns, and nothing else does
--FILE--
<?php

use DistLock\MultiLock;
use DistLock\Harness\{Expect, RedisServer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());

ini_set('distlock.redis', (new RedisServer())->url());
$make = fn () => new CacheLock('k');
foreach (['lock', 'tryLock', 'lockShared', 'tryLockShared'] as $method) {
    Expect::warns(fn () => $make()->$method(), "$method(): This lock protects nothing");
}
Expect::warns(fn () => (new MultiLock($make()))->lock(), 'protects nothing');
Expect::warns(fn () => (new MultiLock($make()))->tryLock(), 'protects nothing');

set_error_handler(fn ($level, $message) => throw new ErrorException($message));
Expect::throws(ErrorException::class, fn () => $make()->lock(), 'protects nothing');
Expect::false($make()->isLocked());

$lease = new RedisLock('k');
$lease->lock();
$token = $lease->detach();
Expect::true((new RedisLock('k'))->resume($token, keepToken: true));
Expect::throws(ErrorException::class, fn () => (new RedisLock('k'))->resume($token), 'protects nothing');
Expect::false($lease->isLocked());

Expect::true($make()->synchronized(fn ($lock) => $lock->lock()));
Expect::true((new MultiLock($make()))->synchronized(fn () => true));
Expect::true($make()->remember(fn () => null, fn () => true));
$owner = (object) ['lock' => $make()];
Expect::true($owner->lock->lock());
Expect::false($make()->tryLock());
Expect::true((fn () => $owner->lock)()->lock());
Expect::true(call_user_func([$owner->lock, 'lock']));
$bound = (new CacheLock('other'))->lock(...);
Expect::true($bound());
echo "done\n";
?>
--EXPECT--
done
