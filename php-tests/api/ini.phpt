--TEST--
ini_set() changes the defaults, and refuses a bad value with the reason
--FILE--
<?php

use DistLock\Harness\{Expect, Peer, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

[, $defaultPath] = Process::run([...Php::command(), '-n', '-r', 'echo ini_get("distlock.path");']);
Expect::same(PHP_OS_FAMILY === 'Linux' ? '/dev/shm/distlock' : '/tmp/distlock', $defaultPath);
Expect::same('redis://127.0.0.1:6379', ini_get('distlock.redis'));
Expect::same('memcache://127.0.0.1:11211', ini_get('distlock.memcache'));
foreach (['RedLock' => 'redlock', 'MysqlLock' => 'mysql', 'PostgresLock' => 'postgres'] as $class => $setting) {
    Expect::throws(ValueError::class, fn () => new $class('k'), "the ini setting distlock.$setting is empty");
}

$servers = [
    'redis' => [RedisLock::class, ' redis://a.invalid ', ''],
    'memcache' => [MemcacheLock::class, 'a.invalid , b.invalid,c.invalid', ' '],
    'redlock' => [RedLock::class, 'redis://a.invalid, redis://b.invalid, redis://c.invalid', ['']],
    'mysql' => [MysqlLock::class, 'mysql://user@a.invalid/db', ''],
    'postgres' => [PostgresLock::class, 'postgres://user@a.invalid/db', ''],
];
foreach ($servers as $setting => [$class, $url, $blank]) {
    Expect::different(false, ini_set("distlock.$setting", $url), $setting);
    Expect::warns(fn () => Expect::false(ini_set("distlock.$setting", 'a.invalid:x')), "distlock.$setting has a bad");
    Expect::contains('a.invalid', (new $class('k'))->__debugInfo()['server']);
    Expect::throws(ValueError::class, fn () => new $class('k', $blank), 'must name a');
}

foreach ([' 2.5 ' => 2.5, 'inf' => INF, 'INF' => INF, '' => 30.0] as $text => $ttl) {
    ini_set('distlock.ttl', $text);
    Expect::same($ttl, (new RedisLock('k'))->__debugInfo()['ttl']);
}
ini_set('distlock.ttl', 40 * 86400);
Expect::throws(ValueError::class, fn () => new MemcacheLock('k'), 'The ini setting distlock.ttl must be at most');
ini_restore('distlock.ttl');
Expect::same(30.0, (new MemcacheLock('k'))->__debugInfo()['ttl']);

$bad = [
    'ttl' => ['0', '-1', 'nan', '5 apples'],
    'max_wait' => ['-1', 'nan', 'soon'],
    'max_waiters' => ['-1', '2.5', 'few'],
    'activity' => ['maybe'],
    'prefix' => ['~distlock~', str_repeat('p', 1025)],
    'path' => ["/tmp/\0"],
];
foreach ($bad as $setting => $values) {
    $before = ini_get("distlock.$setting");
    foreach ($values as $value) {
        Expect::warns(fn () => Expect::false(ini_set("distlock.$setting", $value)), "distlock.$setting must");
    }
    Expect::same($before, ini_get("distlock.$setting"));
}

ini_set('distlock.path', '');
Expect::same($defaultPath, (new CacheLock('k'))->__debugInfo()['server']);
ini_set('distlock.path', $directory = TempDir::create());
$held = new CacheLock('p:k', $directory);
$held->lock();
ini_set('distlock.prefix', 'p:');
Expect::throws(ValueError::class, fn () => new CacheLock('k', ''), '($path) must name a directory');
$lock = new CacheLock('k');
Expect::false($lock->tryLock());
Expect::true((new CacheLock('k', prefix: ''))->synchronized(fn () => true, 0));
foreach (['', ' inf ', 'none', ' 0.01'] as $limit) {
    Expect::different(false, ini_set('distlock.max_wait', $limit));
}
$held = null;
$remote = new Peer();
$remote->run(static function () use ($directory) {
    $GLOBALS['lock'] = new CacheLock('p:k', $directory);
    $GLOBALS['lock']->lock();
});
Expect::throws(DistLock\TimeoutException::class, fn () => $lock->lock());
echo "done\n";
?>
--EXPECT--
done
