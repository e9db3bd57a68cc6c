--TEST--
A lock cannot be copied or constructed twice, and equals only itself
--FILE--
<?php

use DistLock\{Lock, LockException, MultiLock};
use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());

$makers = [fn () => new CacheLock('k'), fn () => new MultiLock(...['named' => new CacheLock('k')])];
foreach ($makers as $make) {
    $lock = $make();
    $lock->lock();
    Expect::throws(Error::class, fn () => clone $lock, 'detach() and resume()');
    Expect::throws(LockException::class, fn () => serialize([$lock]), 'detach() and resume()');
    $forged = sprintf('O:%d:"%s":0:{}', strlen($lock::class), $lock::class);
    Expect::throws(LockException::class, fn () => unserialize($forged), 'detach() and resume()');
    $argument = $lock instanceof MultiLock ? new CacheLock('other') : 'other';
    Expect::throws(Error::class, fn () => $lock->__construct($argument), 'already initialized');

    $same = $lock;
    Expect::true($lock == $same && $lock == true);
    Expect::false($lock == $make() || $lock < $make() || $lock > $make() || $lock == null);
    Expect::false(in_array($lock, [$make(), new stdClass()]));
    Expect::true($lock->unlock());

    $empty = clone (new ReflectionClass($lock))->newInstanceWithoutConstructor();
    Expect::throws(Error::class, fn () => $empty->lock(), 'constructor was not called');
}
$double = new class () extends Lock {
};
Expect::throws(Error::class, fn () => $double->key(), 'DistLock\Lock@anonymous object is not initialized');
Expect::throws(Error::class, fn () => new MultiLock($double), 'constructor was not called');
Expect::throws(Error::class, fn () => new Lock(), 'abstract');

$lock = new CacheLock('k');
$holder = $lock->synchronized(fn () => $lock->holder());
Expect::throws(Error::class, fn () => $holder->pid = 1, 'readonly');
Expect::throws(Error::class, fn () => $holder->extra = 1, 'dynamic property');
echo "done\n";
?>
--EXPECT--
done
