--TEST--
Under strict_types only an int becomes a float
--FILE--
<?php

declare(strict_types=1);

use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

ini_set('distlock.path', TempDir::create());

$lock = new CacheLock('k', ttl: 5);
Expect::true($lock->lock(1));
Expect::true(DistLock\Lock::for('other', 'file://', ttl: 5)->synchronized(fn () => true, 1));

$refusals = [
    '($key) must be of type string, int given' => fn () => new CacheLock(42),
    '($memory) must be of type bool, int given' => fn () => new CacheLock('k', memory: 1),
    '($permits) must be of type int, null given' => fn () => new CacheLock('k', permits: null),
    '($retryCount) must be of type ?int, float given' => fn () => new CacheLock('k', retryCount: 2.0),
    '($wait) must be of type ?float, string given' => fn () => $lock->lock('1'),
    '($url) must be of type array|string, int given' => fn () => DistLock\Lock::for('k', 1),
    '$ttl must be of type ?float, string given' => fn () => DistLock\Lock::for('k', 'file://', ttl: '5'),
];
foreach ($refusals as $message => $call) {
    Expect::throws(TypeError::class, $call, $message);
}
$lock->unlock();
echo "done\n";
?>
--EXPECT--
done
