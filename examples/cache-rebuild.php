<?php

declare(strict_types=1);

// A cache entry has expired under eight workers. One runs the slow query and the rest get its value.

use DistLock\Lock;

use function Examples\{inProcesses, lockUrl, scratchDirectory};

require __DIR__ . '/support.php';

$url = lockUrl();
$cache = scratchDirectory() . '/price';
file_put_contents($cache, json_encode(['value' => 90, 'expires' => time() - 1]));

inProcesses(8, function () use ($url, $cache): void {
    $price = Lock::for('example:cache:price', $url)->remember(
        // Null or false is a miss. A hit takes no lock.
        fetch: function () use ($cache): ?int {
            $entry = json_decode(file_get_contents($cache));
            return $entry->expires > time() ? $entry->value : null;
        },
        build: function () use ($cache): int {
            echo "Running the slow query\n";
            usleep(100_000);
            file_put_contents("$cache.new", json_encode(['value' => 120, 'expires' => time() + 600]));
            rename("$cache.new", $cache);
            return 120;
        },
        wait: 10.0,
    );

    echo "The price is $price\n";
});
