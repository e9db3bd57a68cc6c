--TEST--
Without strict_types, arguments are coerced as for any built-in function
--FILE--
<?php

use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());

$stringable = new class () {
    public function __toString(): string
    {
        return 'text';
    }
};
Expect::same('42', (new CacheLock(42))->key());
Expect::same('1.5', (new CacheLock(1.5))->key());
Expect::same('text', (new CacheLock($stringable))->key());
Expect::same("\xff\0a", (new CacheLock("\xff\0a"))->key());

$shown = (new RedisLock('k', ttl: ' 2.5', renew: 1, prefix: 7, retryCount: '3', permits: 2.0))->__debugInfo();
Expect::same([2.5, true, '7'], [$shown['ttl'], $shown['renew'], $shown['prefix']]);
$lock = new CacheLock('k');
Expect::true($lock->lock('0.5'));
Expect::true($lock->extend(5));

$number = 42;
new CacheLock(...[&$number]);
Expect::same(42, $number, "the caller's variable");

$refusals = [
    'CacheLock::__construct(): Argument #1 ($key) must be of type string, array given' => fn () => new CacheLock([]),
    'Argument #3 ($ttl) must be of type ?float, string given' => fn () => new RedisLock('k', ttl: 'soon'),
    'Argument #2 ($servers) must be of type ?array, string given' => fn () => new RedLock('k', 'host'),
    'Argument #2 ($servers) must contain only strings, int given' => fn () => new RedLock('k', ['host', 1]),
    'must be of type array|string|null, stdClass given' => fn () => new MemcacheLock('k', new stdClass()),
    'Argument #1 ($work) must be a valid callback, function "nope" not found' => fn () => $lock->synchronized('nope'),
    '($onTimeout) must be a valid callback or null' => fn () => new CacheLock('k', onTimeout: 1),
    'Argument #2 must be of type DistLock\Lock, string given' => fn () => new DistLock\MultiLock($lock, 'k'),
    'expects at least 1 argument, 0 given' => fn () => new CacheLock(),
    'expects exactly 0 arguments, 1 given' => fn () => $lock->tryLock(1),
];
foreach ($refusals as $message => $call) {
    Expect::throws(TypeError::class, $call, $message);
}

set_error_handler(fn ($level, $message) => throw new ErrorException($message, 0, $level));
$deprecation = Expect::throws(ErrorException::class, fn () => new CacheLock('k', memory: null), '#3 ($memory)');
Expect::same(E_DEPRECATED, $deprecation->getSeverity());
Expect::throws(ErrorException::class, fn () => new CacheLock('k', retryCount: 1.5), 'loses precision');
Expect::same(1, $lock->holdCount());
$lock->unlock();
echo "done\n";
?>
--EXPECT--
done
