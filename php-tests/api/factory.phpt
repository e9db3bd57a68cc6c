--TEST--
Lock::for() picks the class from the URL, and takes the options of the constructors
--FILE--
<?php

use DistLock\Lock;
use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());

$urls = [
    ['file:///tmp/a%20b', CacheLock::class, 'file'],
    ['MEMORY:///tmp/a', CacheLock::class, 'memory'],
    [' redis://a.invalid ', RedisLock::class, 'redis'],
    [['redis://a.invalid'], RedisLock::class, 'redis'],
    [['redis://a.invalid', 'redis://b.invalid', 'redis://c.invalid'], RedLock::class, 'redlock'],
    ['redis://a.invalid, redis://b.invalid, redis://c.invalid', RedLock::class, 'redlock'],
    ['memcache://a.invalid', MemcacheLock::class, 'memcached'],
    ['mysql://user@a.invalid/db', MysqlLock::class, 'mysql'],
    ['postgresql://user@a.invalid/db', PostgresLock::class, 'postgres'],
    ['etcd://a.invalid,b.invalid', EtcdLock::class, 'etcd'],
];
foreach ($urls as [$url, $class, $backend]) {
    $lock = Lock::for('k', $url);
    Expect::same([$class, $backend], [$lock::class, $lock->__debugInfo()['backend']]);
}
Expect::same('mysql-table', Lock::for('k', 'mysql://user@a.invalid/db', table: 'locks')->__debugInfo()['backend']);
Expect::same(5.0, Lock::for('k', 'redis://a.invalid', '5')->__debugInfo()['ttl']);

$held = new CacheLock('p:k');
$held->lock();
$timedOut = null;
$lock = Lock::for(url: 'file://', key: 'k', prefix: 'p:', onTimeout: function ($lock) use (&$timedOut) {
    $timedOut = $lock;
});
Expect::false($lock->lock(0), 'the default directory, and the prefix');
Expect::same($lock, $timedOut);

$refusals = [
    'Argument #2 ($url) must start with' => ['k', 'ftp://a.invalid'],
    'Argument #2 ($url) must name a server' => ['k', []],
    'Argument #2 ($url) has a bad port' => ['k', 'redis://a.invalid:x'],
    'Argument #2 ($url) has an unknown option "colour"' => ['k', 'memcache://a.invalid?colour=red'],
    'Argument #1 ($key) must' => ['', 'file://'],
    'Argument $ttl must' => ['k', 'file://', 'ttl' => 0],
    'Argument $table can be given only' => ['k', 'file://', 'table' => 'locks'],
];
foreach ($refusals as $message => $arguments) {
    Expect::throws(ValueError::class, fn () => Lock::for(...$arguments), "DistLock\\Lock::for(): $message");
}
Expect::throws(Error::class, fn () => Lock::for('k', 'file://', tll: 5), 'Unknown named parameter $tll');
Expect::throws(Error::class, fn () => Lock::for('k', 'file://', 5, ttl: 5), '$ttl overwrites previous argument');
Expect::throws(ArgumentCountError::class, fn () => Lock::for('k', 'file://', ...array_fill(0, 20, null)));
echo "done\n";
?>
--EXPECT--
done
