<?php

declare(strict_types=1);

// A webhook delivers one order four times. The lock keeps the deliveries apart; the record that is
// checked under it is what makes the order ship once.

use DistLock\Lock;

use function Examples\{inProcesses, lockUrl, scratchDirectory};

require __DIR__ . '/support.php';

$url = lockUrl();
$record = scratchDirectory() . '/order-42.shipped';

inProcesses(4, function () use ($url, $record): void {
    Lock::for('example:order:42', $url)->synchronized(function () use ($record): void {
        if (file_exists($record)) {
            echo "Order 42 was shipped already\n";
            return;
        }
        usleep(50_000); // the call to the warehouse
        touch($record);
        echo "Shipped order 42\n";
    }, wait: 10.0);
});
