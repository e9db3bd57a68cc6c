--TEST--
An enormous time works as "very long" or is refused, and never overflows
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$holder = $backend->lock('key');
$cases = [
    [[], PHP_FLOAT_MAX],
    [[], 1e15],
    [['retryCount' => PHP_INT_MAX], null],
    [['retryCount' => PHP_INT_MAX, 'retryInterval' => 0.001], INF],
];

foreach ($cases as $index => [$options, $wait]) {
    $holder->lock();
    $waiter = $backend->remoteLock('key', ...$options);
    $waiter->beginWait('lock', $wait);
    Expect::true($holder->unlock() && $waiter->result() && $waiter->unlock(), "case $index");
}

$holder->lock();
foreach ([1e18, PHP_FLOAT_MAX, INF] as $time) {
    try {
        Expect::false($backend->canLock('key', 0.01, retryInterval: $time));
    } catch (ValueError $error) {
        Expect::contains('retryInterval', $error->getMessage());
    }
}
echo "done\n";
?>
--EXPECT--
done
