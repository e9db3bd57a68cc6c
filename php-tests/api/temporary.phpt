--TEST--
Locking an object that dies with the call throws, and nothing else does
--FILE--
<?php

use DistLock\{LockException, MultiLock};
use DistLock\Harness\{Expect, RedisServer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());

ini_set('distlock.redis', (new RedisServer())->url());
$make = fn () => new CacheLock('k');
foreach (['lock', 'tryLock', 'lockShared', 'tryLockShared'] as $method) {
    Expect::throws(LockException::class, fn () => $make()->$method(), 'protects nothing');
}
Expect::throws(LockException::class, fn () => (new MultiLock($make()))->lock(), 'protects nothing');
Expect::throws(LockException::class, fn () => (new MultiLock($make()))->tryLock(), 'protects nothing');
Expect::false($make()->isLocked());

$lease = new RedisLock('k');
$lease->lock();
$token = $lease->detach();
Expect::true((new RedisLock('k'))->resume($token, keepToken: true));
Expect::true($lease->unlockByToken($token));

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
