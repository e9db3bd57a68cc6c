--TEST--
Each class has a namespaced name, and the global ones can be turned off
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

foreach (['CacheLock', 'MemcacheLock', 'RedisLock', 'RedLock', 'MysqlLock', 'PostgresLock', 'EtcdLock'] as $name) {
    Expect::same($name, (new ReflectionClass("DistLock\\$name"))->name);
}
Expect::false(@ini_set('distlock.global_names', '0'));

$directory = TempDir::create();
file_put_contents("$directory/RedisLock.php", '<?php class RedisLock { const WHOSE = "its own"; }');
file_put_contents("$directory/application.php", '<?php
    require "Composer/Autoload/ClassLoader.php";
    $loader = new Composer\Autoload\ClassLoader();
    $loader->add("", dirname(__FILE__));
    $loader->register();
    require $argv[1];
    echo RedisLock::WHOSE, ", ", DistLock\RedisLock::class;
    echo extension_loaded("distlock") ? ", " . get_class(DistLock\Lock::for("key", "redis://a.invalid")) : "";');
$application = ["$directory/application.php", __DIR__ . '/../../php/autoload.php'];

$builds = [', DistLock\RedisLock' => Php::command(), '' => [PHP_BINARY, '-n']];
foreach ($builds as $made => $php) {
    $php = [...$php, '-d', 'include_path=/usr/share/php'];
    Expect::contains('Set distlock.global_names=0', Process::run([...$php, ...$application])[1]);
    foreach (['0', 'off'] as $off) {
        $run = Process::run([...$php, '-d', "distlock.global_names=$off", ...$application]);
        Expect::same([0, "its own, DistLock\\RedisLock$made"], $run);
    }
}
echo "done\n";
?>
--EXPECT--
done
