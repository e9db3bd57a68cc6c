--TEST--
Every class takes every option by name or by position, and a bad value is named
--FILE--
<?php

use DistLock\Harness\Expect;

require __DIR__ . '/../support/bootstrap.php';

$places = [
    CacheLock::class => ['path' => '/nowhere', 'memory' => false],
    MemcacheLock::class => ['server' => 'a.invalid'],
    RedisLock::class => ['server' => 'a.invalid'],
    RedLock::class => ['servers' => ['a.invalid', 'b.invalid', 'c.invalid']],
    MysqlLock::class => ['server' => 'mysql://user@a.invalid/db', 'table' => 'locks'],
    PostgresLock::class => ['server' => 'postgres://user@a.invalid/db'],
    EtcdLock::class => ['server' => 'etcd://a.invalid'],
];
$bad = [
    'key' => '',
    'ttl' => NAN,
    'maxHold' => -1,
    'prefix' => '~distlock~',
    'retryInterval' => 0,
    'retryCount' => -1,
    'permits' => 0,
    'token' => '',
];
foreach ($places as $class => $place) {
    $named = new $class(...['prefix' => 'p:', 'ttl' => 7, ...$place, 'key' => 'k']);
    $positional = new $class('k', ...array_values($place), ...[7, null, null, 'p:']);
    Expect::same('p:', $named->__debugInfo()['prefix'], $class);
    Expect::same($named->__debugInfo(), $positional->__debugInfo(), $class);

    foreach ($bad as $name => $value) {
        $position = (new ReflectionParameter([$class, '__construct'], $name))->getPosition() + 1;
        $construct = fn () => new $class(...['key' => 'k', ...$place, $name => $value]);
        Expect::throws(ValueError::class, $construct, "$class::__construct(): Argument #$position (\$$name) must");
    }
    Expect::throws(Error::class, fn () => new $class('k', timeout: 1), 'Unknown named parameter $timeout');
}
Expect::throws(ValueError::class, fn () => new RedLock('k', ['a.invalid:x']), 'Argument #2 ($servers) has a bad port');
Expect::throws(ValueError::class, fn () => new RedLock('k', []), 'Argument #2 ($servers) must');
Expect::throws(ValueError::class, fn () => new MemcacheLock('k', ['a.invalid:x']), 'Argument #2 ($server) has');
Expect::throws(ValueError::class, fn () => $named->lock(wait: -1), 'lock(): Argument #1 ($wait) must');
Expect::throws(ValueError::class, fn () => $named->synchronized(wait: NAN, work: 'time'), 'Argument #2 ($wait) must');
Expect::throws(ValueError::class, fn () => new DistLock\MultiLock(), 'Argument #1 ($locks) must');
echo "done\n";
?>
--EXPECT--
done
