<?php

declare(strict_types=1);

// Eight customers want the last three items. Checking the stock and taking one must be a single step.

use DistLock\Lock;

use function Examples\{inProcesses, lockUrl, scratchDirectory};

require __DIR__ . '/support.php';

$url = lockUrl();
$stock = scratchDirectory() . '/stock';
file_put_contents($stock, '3');

inProcesses(8, function () use ($url, $stock): void {
    $sold = Lock::for('example:stock:7', $url)->synchronized(function () use ($stock): bool {
        $left = (int) file_get_contents($stock);
        if ($left === 0) {
            return false;
        }
        usleep(10_000); // the payment
        file_put_contents($stock, (string) ($left - 1));
        return true;
    }, wait: 10.0);

    echo $sold ? "Sold one\n" : "Out of stock\n";
});

echo 'Left: ', file_get_contents($stock), "\n";
