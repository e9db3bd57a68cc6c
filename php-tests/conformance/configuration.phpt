--TEST--
Named arguments, Lock::for() and php.ini all lead to the same lock
--FILE--
<?php

use DistLock\Lock;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$holder = $backend->remoteLock('key', prefix: 'app:');
$holder->lock();

Expect::false($backend->canLock('key', prefix: 'app:'));
Expect::false($backend->canLock('app:key', prefix: ''));
Expect::false($backend->lock('key')->isLocked());
Expect::false($backend->lock('key', prefix: 'other:')->isLocked());

$options = array_intersect_key($backend->arguments(), ['table' => 1]);
$fromUrl = Lock::for('key', $backend->url(), ...$options, prefix: 'app:');
Expect::same($backend->lockClass(), $fromUrl::class);
Expect::false($fromUrl->tryLock());

ini_set('distlock.prefix', 'app:');
Expect::false($backend->canLock('key'));
Expect::false($backend->lock('key', prefix: '')->isLocked());

$arguments = $backend->arguments();
$setting = match ($backend->lockClass()) {
    CacheLock::class => 'path',
    MemcacheLock::class => 'memcache',
    RedisLock::class => 'redis',
    RedLock::class => 'redlock',
    MysqlLock::class => 'mysql',
    PostgresLock::class => 'postgres',
    EtcdLock::class => 'etcd',
};
Expect::different(false, ini_set("distlock.$setting", implode(' , ', (array) array_shift($arguments))));
$fromIni = new ($backend->lockClass())('key', ...$arguments);
Expect::false($fromIni->tryLock());
$holder->unlock();
Expect::true($fromIni->tryLock());
echo "done\n";
?>
--EXPECT--
done
