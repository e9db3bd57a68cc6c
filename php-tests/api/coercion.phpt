--TEST--
Arguments follow the coercion rules of PHP, and strict_types
--FILE--
<?php

use DistLock\Lock;
use DistLock\Testing\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$path = TempDir::create();
$stringable = new class () {
    public function __toString()
    {
        return 'named';
    }
};

Expect::same('42', (new CacheLock(42, $path))->key());
Expect::same('named', (new CacheLock($stringable, $path))->key());
$lock = new CacheLock('key', $path, memory: 0, ttl: '2.5', renew: 1, retryCount: '3', prefix: null, permits: 1.0);
Expect::true($lock->lock('0.5'));

Expect::throws(TypeError::class, fn () => new CacheLock([], $path), '$key');
Expect::throws(TypeError::class, fn () => new CacheLock('key', $path, ttl: 'soon'), '$ttl');
Expect::throws(TypeError::class, fn () => new CacheLock('key', $path, onTimeout: 'no such function'), '$onTimeout');
Expect::throws(TypeError::class, fn () => $lock->lock('key'), '$wait');
Expect::throws(TypeError::class, fn () => $lock->synchronized(null), '$work');
Expect::throws(ArgumentCountError::class, fn () => new CacheLock());
Expect::throws(ArgumentCountError::class, fn () => new CacheLock(path: $path));
Expect::throws(ArgumentCountError::class, fn () => $lock->unlock(1));
Expect::throws(Error::class, fn () => new CacheLock('key', $path, lifetime: 5), 'lifetime');
Expect::throws(Error::class, fn () => Lock::for('key', "file://$path", lifetime: 5), 'lifetime');

$strictly = fn ($code) => eval("declare(strict_types=1); return $code;");
$where = var_export($path, true);
Expect::throws(TypeError::class, fn () => $strictly("new CacheLock(42, $where)"), '$key');
Expect::throws(TypeError::class, fn () => $strictly("new CacheLock('key', $where, ttl: '2')"), '$ttl');
Expect::same('key', $strictly("new CacheLock('key', $where, ttl: 2)")->key());
Expect::same(1, $lock->holdCount());
echo "done\n";
?>
--EXPECT--
done
