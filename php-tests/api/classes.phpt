--TEST--
The classes and settings are the documented ones
--FILE--
<?php

use DistLock\Lock;
use DistLock\Harness\Expect;

require __DIR__ . '/../support/bootstrap.php';

Expect::true((new ReflectionClass(Lock::class))->isAbstract());
foreach (['CacheLock', 'MemcacheLock', 'RedisLock', 'RedLock', 'MysqlLock', 'PostgresLock', 'EtcdLock'] as $class) {
    Expect::same(Lock::class, get_parent_class($class));
    Expect::false((new ReflectionClass($class))->isFinal());
}

Expect::same('redis://127.0.0.1:6379', ini_get('distlock.redis'));
Expect::same('memcache://127.0.0.1:11211', ini_get('distlock.memcache'));
Expect::same(['30', ''], [ini_get('distlock.ttl'), ini_get('distlock.prefix')]);
foreach (ini_get_all('distlock') as $name => $setting) {
    Expect::same(INI_ALL, $setting['access'], $name);
}
echo "done\n";
?>
--EXPECT--
done
