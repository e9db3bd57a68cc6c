<?php

declare(strict_types=1);

// A holder pauses for longer than its lease, and then writes. No lock can stop that write; the database
// can, if every UPDATE carries the hold's fencing token. Needs a Redis in LOCK_URL.

use DistLock\Lock;
use DistLock\LostException;

use function Examples\{inProcesses, scratchDirectory, serverUrl};

require __DIR__ . '/support.php';

$url = serverUrl();
$dsn = 'sqlite:' . scratchDirectory() . '/shop.db';
(new PDO($dsn))->exec("
    CREATE TABLE product (id INTEGER PRIMARY KEY, price INTEGER, fence BIGINT NOT NULL DEFAULT 0);
    INSERT INTO product (id, price) VALUES (7, 90);
");

$setPrice = function (int $price, int $fence) use ($dsn): void {
    $update = (new PDO($dsn))->prepare('UPDATE product SET price = ?, fence = ? WHERE id = 7 AND fence <= ?');
    $update->execute([$price, $fence, $fence]);
    echo "Price $price: ", $update->rowCount() === 1 ? "written\n" : "rejected, a later holder has written\n";
};

$lock = Lock::for('example:product:7', $url, ttl: 2.0, renew: false);
$lock->lock();
$fence = $lock->fence();

// The pause. The lease runs out, and another process takes the lock and writes.
inProcesses(1, function () use ($url, $setPrice): void {
    Lock::for('example:product:7', $url)->synchronized(fn (Lock $lock) => $setPrice(120, $lock->fence()));
});

$setPrice(100, $fence);
try {
    $lock->unlock();
} catch (LostException) {
    echo "The lock had been lost\n";
}
echo 'The price is ', (new PDO($dsn))->query('SELECT price FROM product')->fetchColumn(), "\n";
