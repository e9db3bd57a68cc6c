--TEST--
The classes, exceptions and settings are the documented ones
--FILE--
<?php

use DistLock\{Lock, LockException, LostException};
use DistLock\Testing\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

Expect::true((new ReflectionClass(Lock::class))->isAbstract());
foreach (['CacheLock', 'MemcacheLock', 'RedisLock', 'RedLock', 'MysqlLock', 'PostgresLock'] as $class) {
    Expect::same(Lock::class, get_parent_class($class));
    Expect::false((new ReflectionClass($class))->isFinal());
}

Expect::same(RuntimeException::class, get_parent_class(LockException::class));
foreach (['Backend', 'Timeout', 'Lost', 'Deadlock', 'Unsupported'] as $kind) {
    $class = "DistLock\\{$kind}Exception";
    $error = new $class('message', 5, $cause = new Exception());
    Expect::same(LockException::class, get_parent_class($error));
    Expect::same(['message', 5, $cause], [$error->getMessage(), $error->getCode(), $error->getPrevious()]);
}
Expect::same(null, (new LostException())->getResult());

$lock = Backend::start('file')->lock('key');
[$line, $error] = [__LINE__, Expect::throws(LostException::class, fn () => $lock->fence())];
Expect::same([__FILE__, $line, 'fence'], [$error->getFile(), $error->getLine(), $error->getTrace()[0]['function']]);

Expect::same('redis://127.0.0.1:6379', ini_get('distlock.redis'));
Expect::same('memcache://127.0.0.1:11211', ini_get('distlock.memcache'));
Expect::same(PHP_OS_FAMILY === 'Linux' ? '/dev/shm/distlock' : '/tmp/distlock', ini_get('distlock.path'));
Expect::same(['30', ''], [ini_get('distlock.ttl'), ini_get('distlock.prefix')]);
foreach (ini_get_all('distlock') as $name => $setting) {
    Expect::same(INI_ALL, $setting['access'], $name);
}
echo "done\n";
?>
--EXPECT--
done
