--TEST--
A million distinct contended keys leave memory flat, and the hot key still stands out
--ENV--
NEEDS=large
--FILE--
<?php

use DistLock\Harness\{Expect, TempDir, Usage};

require __DIR__ . '/../support/bootstrap.php';

$path = TempDir::create();
$keys = getenv('DISTLOCK_PHP_WRAPPER') ? 10_000 : 1_000_000;
$contend = function (string $key) use ($path): void {
    $holder = new CacheLock($key, $path, memory: true);
    $holder->lock();
    Expect::false((new CacheLock($key, $path, memory: true))->tryLock());
};

for ($number = 0; $number < $keys; $number++) {
    if ($number === $keys / 10) {
        $before = Usage::memory();
    }
    $contend("order:$number");
    if ($number % 20 === 0) {
        $contend('hot');
    }
}

Expect::between(-INF, 1 << 20, Usage::memory() - $before);
$stats = DistLock\stats();
Expect::same($keys + $keys / 20, $stats['backends']['memory']['busy']);
Expect::same(64, count($stats['contended']));
Expect::same(['key' => 'hot', 'backend' => 'memory', 'count' => $keys / 20], $stats['contended'][0]);
echo "done\n";
?>
--EXPECT--
done
