--TEST--
Passwords appear in no message, trace, dump or phpinfo()
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{Expect, Port, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$redis = new RedisServer(password: 'right');
$dead = '127.0.0.1:' . Port::reserve();
$printed = function ($print) {
    ob_start();
    $print();
    return ob_get_clean();
};
ini_set('zend.exception_string_param_max_len', '1000');
// PHP 8.1 cannot hide an argument from a trace.
$describe = fn ($error) => PHP_VERSION_ID < 80200 ? $error->getMessage() : $error . print_r($error->getTrace(), true);

$makers = [
    fn () => new RedisLock('key', "redis://user:s3cret@{$redis->address()}"),
    fn () => new RedisLock('key', "redis://:s3cret@$dead"),
    fn () => new RedLock('key', ["redis://:s3cret@$dead", "redis://:s3cret@{$redis->address()}"]),
    fn () => new MysqlLock('key', "mysql://user:s3cret@$dead/test"),
    fn () => new PostgresLock('key', "postgres://user:s3cret@$dead/test"),
    fn () => new EtcdLock('key', "etcd://user:s3cret@$dead"),
    fn () => Lock::for('key', "redis://:s3cret@$dead"),
];
foreach ($makers as $index => $make) {
    $lock = $make();
    $dumps = $printed(fn () => [var_dump($lock), print_r($lock), var_export($lock), debug_zval_dump((array) $lock)]);
    Expect::contains('127.0.0.1', $dumps, "lock $index");
    Expect::lacks('s3cret', $dumps, "lock $index");
    Expect::lacks('s3cret', $describe(Expect::throws(BackendException::class, $lock->tryLock(...))), "lock $index");
}

$malformed = [
    ...["redis://:s3cret@$dead/db", "redis://:s3cret@$dead?bad=1", 'redis://:s3cret@127.0.0.1:port'],
    ...["gopher://:s3cret@$dead", 'redis://:s3cret@', 'redis://user:s3cret', 'redis://:s3cret@[::1'],
];
foreach ($malformed as $url) {
    $refusals = [
        fn () => new RedisLock('key', $url),
        fn () => new RedLock('key', [$url]),
        fn () => new MemcacheLock('key', $url),
        fn () => Lock::for('key', $url),
    ];
    foreach ($refusals as $index => $refusal) {
        try {
            $refusal();
            echo "accepted $url\n";
        } catch (ValueError $error) {
            Expect::lacks('s3cret', $describe($error), "$url $index");
        }
    }
}

foreach (['redis', 'redlock', 'mysql', 'postgres'] as $name) {
    $scheme = $name === 'redlock' ? 'redis' : $name;
    Expect::different(false, ini_set("distlock.$name", "$scheme://user:s3cret@$dead/0"));
}
$info = $printed(fn () => phpinfo(INFO_MODULES));
Expect::matches('/^distlock\.redis => .*127\.0\.0\.1/m', $info);
Expect::lacks('s3cret', $info);
echo "done\n";
?>
--EXPECT--
done
