--TEST--
A malformed server is a ValueError from the constructor
--FILE--
<?php

use DistLock\Lock;
use DistLock\Harness\{Expect, Port, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$port = Port::reserve();
$urls = [
    ...['', ' ', 'redis://', '://', 'redis://:1', 'redis://[::1', "redis://127.0.0.1\0:$port"],
    ...['127.0.0.1:port', '127.0.0.1:65536', '127.0.0.1:-1', "http://127.0.0.1:$port", "mysql://127.0.0.1:$port"],
    ...["redis://127.0.0.1:$port/first", "redis://127.0.0.1:$port/-1"],
];
foreach ($urls as $url) {
    Expect::throws(ValueError::class, fn () => new RedisLock('key', $url), 'server', $url);
}
foreach (['timout=1', 'timeout=soon', 'timeout=-1', 'timeout=NaN', 'connect_timeout=1e999x'] as $option) {
    foreach ([RedisLock::class, MemcacheLock::class] as $class) {
        $make = fn () => new $class('key', "127.0.0.1:$port?$option");
        Expect::throws(ValueError::class, $make, strstr($option, '=', true), "$class $option");
    }
}

foreach ([RedLock::class, MemcacheLock::class] as $class) {
    $lists = [
        'empty' => [],
        'twice' => ["127.0.0.1:$port", '127.0.0.1:' . Port::reserve(), " TCP://127.0.0.1:$port?timeout=1"],
        'too long' => array_map(fn () => '127.0.0.1:' . Port::reserve(), range(1, 33)),
    ];
    foreach ($lists as $name => $list) {
        Expect::throws(ValueError::class, fn () => new $class('key', $list), 'server', "$class $name");
    }
    Expect::throws(TypeError::class, fn () => new $class('key', [[]]), 'server');
}
$databases = ["redis://127.0.0.1:$port/1", "redis://127.0.0.1:$port/2"];
Expect::throws(ValueError::class, fn () => new RedLock('key', $databases), what: 'two databases are one server');

foreach (['redlock' => 'RedLock', 'mysql' => 'MysqlLock', 'postgres' => 'PostgresLock'] as $name => $class) {
    Expect::throws(ValueError::class, fn () => new $class('key'), "distlock.$name");
}
Expect::throws(ValueError::class, fn () => Lock::for('key', "gopher://127.0.0.1:$port"), '$url');
Expect::throws(ValueError::class, fn () => new CacheLock('key', TempDir::create() . "/a\0b"), 'path');
echo "done\n";
?>
--EXPECT--
done
