--TEST--
A password is in no message, trace or dump
--INI--
zend.exception_ignore_args=0
zend.exception_string_param_max_len=1000
--FILE--
<?php

use DistLock\Harness\Expect;

require __DIR__ . '/../support/bootstrap.php';

$url = 'redis://user:hunter2@a.invalid:x';
$calls = [
    fn () => new MemcacheLock('k', $url),
    fn () => new RedisLock('k', $url),
    fn () => new RedLock('k', [$url]),
    fn () => new MysqlLock('k', $url),
    fn () => new PostgresLock('k', server: $url),
    fn () => new EtcdLock('k', server: $url),
    fn () => DistLock\Lock::for('k', $url),
    fn () => RedisLock::for('k', [$url]),
];
foreach ($calls as $call) {
    $error = Expect::throws(ValueError::class, $call);
    Expect::lacks('hunter2', $error->getMessage());
    Expect::same('k', $error->getTrace()[0]['args'][0]);
    // PHP 8.1 has no way to hide an argument.
    if (PHP_VERSION_ID >= 80200) {
        Expect::lacks('hunter2', print_r($error->getTrace()[0], true) . $error);
    }
}
Expect::lacks('hunter2', Expect::warns(fn () => ini_set('distlock.redis', $url)));

foreach (['redis', 'mysql', 'postgres'] as $scheme) {
    $lock = DistLock\Lock::for('k', "$scheme://user:hunter2@a.invalid");
    Expect::contains('a.invalid', print_r($lock, true));
    Expect::lacks('hunter2', print_r($lock, true) . var_export($lock, true) . json_encode($lock));
}
echo "done\n";
?>
--EXPECT--
done
