--TEST--
What php.ini makes of a server's URL without quotes is refused, and the message names the quotes
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$classes = [
    'redis' => ['RedisLock', 'redis'],
    'redlock' => ['RedLock', 'redis'],
    'memcache' => ['MemcacheLock', 'memcache'],
    'mysql' => ['MysqlLock', 'mysql'],
    'postgres' => ['PostgresLock', 'postgres'],
    'etcd' => ['EtcdLock', 'etcd'],
];
$file = TempDir::create() . '/php.ini';
$refusal = function (string $setting, string $class, string $value) use ($file): string {
    file_put_contents($file, "distlock.$setting = $value\n");
    $script = "try { new $class('k'); } catch (ValueError \$error) { echo \$error->getMessage(); }";
    return Process::run([...Php::command(), '-c', $file, '-r', $script])[1];
};
foreach ($classes as $setting => [$class, $scheme]) {
    $values = ["$scheme://app:hunter&2@a.invalid", "$scheme://app:hunter;2@a.invalid", "$scheme://a.invalid?user=x"];
    if ($setting === 'redis') {
        $marks = array_map(fn (string $mark) => "redis://:hunter{$mark}2@a.invalid", str_split("|^~!()'"));
        $values = [...$values, ...$marks, '~redis://a.invalid', '!redis://a.invalid', '10.0.0.1|10.0.0.2', 'on'];
    }
    foreach ($values as $value) {
        $message = $refusal($setting, $class, $value);
        Expect::matches("/The ini setting distlock\\.$setting .*double quotes/", $message, $value);
        Expect::lacks('hunter', $message, $value);
    }
}
Expect::contains('double quotes', $refusal('mysql', 'MysqlLock', 'mysql:host=a.invalid;dbname=shop'));
Expect::same('', $refusal('redis', 'RedisLock', '"redis://:a&b;c@a.invalid?db=2"'));

foreach (['6379', 'redis://0', 'redis://6379/2', 'redis://a.invalid?host=1'] as $server) {
    Expect::throws(ValueError::class, fn () => new RedisLock('k', $server), 'only a number', $server);
}
Expect::same('k', (new RedisLock('k', 'redis://a.invalid?tls'))->key(), 'a flag needs no value');
echo "done\n";
?>
--EXPECT--
done
