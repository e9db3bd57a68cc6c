<?php

declare(strict_types=1);

// Eight customers want the last three items. Checking the stock and taking one must be a single step.

use DistLock\Locks;

use function Examples\{inProcesses, lockUrl, scratchDirectory};

require __DIR__ . '/support.php';
require __DIR__ . '/../php/autoload.php';

$locks = new Locks(lockUrl(), wait: 10.0);
$database = 'sqlite:' . scratchDirectory() . '/shop.sqlite';
(new PDO($database))->exec('CREATE TABLE stock (item INT, amount INT); INSERT INTO stock VALUES (7, 3)');
$stockLeft = fn (PDO $pdo): int => $pdo->query('SELECT amount FROM stock WHERE item = 7')->fetchColumn();

inProcesses(8, function () use ($locks, $database, $stockLeft): void {
    $sold = $locks->transaction('example:stock:7', new PDO($database), function (PDO $pdo) use ($stockLeft) {
        if ($stockLeft($pdo) === 0) {
            return false;
        }
        usleep(10_000); // the payment
        $pdo->exec('UPDATE stock SET amount = amount - 1 WHERE item = 7');
        return true;
    });

    echo $sold ? "Sold one\n" : "Out of stock\n";
});

echo 'Left: ', $stockLeft(new PDO($database)), "\n";
