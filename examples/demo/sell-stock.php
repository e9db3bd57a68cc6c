<?php

declare(strict_types=1);

// Several processes sell from one stock, first without a lock and then with one.
//
//     php -d extension=target/release/libdistlock.so examples/demo/sell-stock.php [SERVER_URL...]
//
// With no URL it uses CacheLock. Several URLs are a quorum. It exits with 1 if the lock let an item be sold twice.

use DistLock\Lock;
use DistLock\LockException;

const SELLERS = 8;
const STOCK = 100;

/** @param list<string> $urls */
function stockLock(string $directory, array $urls): Lock
{
    $key = basename($directory);
    return $urls ? Lock::for($key, count($urls) > 1 ? $urls : $urls[0]) : new CacheLock($key, "$directory/locks");
}

/** Reads, waits for the payment, writes: two sellers who overlap sell the same item. */
function sellOne(string $directory): bool
{
    $left = (int) file_get_contents("$directory/stock");
    if ($left === 0) {
        return false;
    }
    usleep(2000);
    file_put_contents("$directory/stock." . getmypid(), (string) ($left - 1));
    rename("$directory/stock." . getmypid(), "$directory/stock");
    file_put_contents("$directory/sales", getmypid() . "\n", FILE_APPEND);
    return true;
}

/**
 * Forks the sellers, each of whom calls $sell until the stock is gone.
 *
 * @return array<int, int> items sold by each seller
 */
function openShop(string $directory, callable $sell): array
{
    file_put_contents("$directory/stock", (string) STOCK);
    file_put_contents("$directory/sales", '');
    for ($seller = 0; $seller < SELLERS; $seller++) {
        if (pcntl_fork() === 0) {
            while ($sell()) {
                continue;
            }
            exit(0);
        }
    }
    while (pcntl_wait($status) > 0) {
        continue;
    }
    return array_count_values(file("$directory/sales", FILE_IGNORE_NEW_LINES));
}

/** @param array<int, int> $sales */
function report(string $title, array $sales): void
{
    $excess = array_sum($sales) - STOCK;
    $verdict = match ($excess <=> 0) {
        1 => "$excess oversold",
        0 => 'exactly right',
        -1 => abs($excess) . ' unsold',
    };
    printf("%-18s sold %3d of %d, %-14s", $title, array_sum($sales), STOCK, $verdict);
    echo ' (by seller: ', implode(' ', $sales), ")\n";
}

function remove(string $path): void
{
    if (is_dir($path)) {
        array_map(fn (string $name) => remove("$path/$name"), array_diff(scandir($path), ['.', '..']));
        rmdir($path);
    } else {
        unlink($path);
    }
}

/** @param list<string> $urls */
function demonstrate(string $directory, array $urls): bool
{
    $lock = stockLock($directory, $urls);
    // Fails here, and not in every seller, if the server is down.
    $lock->isLocked();

    printf("%d PHP processes sell %d items.\n\n", SELLERS, STOCK);
    report('Without a lock:', openShop($directory, fn () => sellOne($directory)));
    $sales = openShop($directory, fn () => $lock->synchronized(fn () => sellOne($directory)));
    report('With ' . $lock::class . ':', $sales);
    return array_sum($sales) === STOCK;
}

// phpcs:disable PSR1.Files.SideEffects
foreach (['distlock', 'pcntl'] as $extension) {
    if (!extension_loaded($extension)) {
        fwrite(STDERR, "The $extension extension is not loaded.\n");
        exit(2);
    }
}
mkdir($directory = sys_get_temp_dir() . '/distlock-demo-' . bin2hex(random_bytes(4)));
try {
    $status = demonstrate($directory, array_slice($argv, 1)) ? 0 : 1;
} catch (LockException | ValueError $error) {
    fwrite(STDERR, $error->getMessage() . "\n");
    $status = 2;
}
remove($directory);
exit($status);
