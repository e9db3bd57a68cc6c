--TEST--
Every example prints what it should, with no server, with one and with a quorum
--ENV--
NEEDS=sqlite pcntl
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Php, Process};

require __DIR__ . '/../support/bootstrap.php';

$directory = __DIR__ . '/../../examples';

// What each needs, and a pattern for each line of its output with how often it comes.
$examples = [
    'stock' => ['', ['Sold one' => 3, 'Out of stock' => 5, 'Left: 0' => 1]],
    'order-once' => [
        '',
        [
            'Shipped order 42' => 1, 'Order 42 has the tracking number T-42' => 4,
            'Asking the warehouse about order 43' => 1, 'Order 43 has the tracking number T-43' => 1,
        ],
    ],
    'cron-job' => ['', ['10:00: importing' => 1, '10:01: skipped.*' => 1, '10:02: importing' => 1]],
    'once-per-period' => ['lease', ['web1: sending the newsletter' => 1, 'web[23]: skipped.*' => 2]],
    'generate-file' => ['', ['Generating the report' => 1, 'Sending 12 rows' => 4]],
    'cache-rebuild' => ['', ['Running the slow query' => 1, 'The price is 120' => 8]],
    'transfer' => ['', ['Checking: 60, savings: 140' => 1]],
    'concurrency-limit' => ['permits', ['9 calls, at most [23] at once' => 1]],
    'fencing' => [
        'lease fence',
        ['Price 120: written' => 1, 'Price 100: rejected.*' => 1, '.* been lost' => 1, 'The price is 120' => 1],
    ],
    'hand-over' => [
        'lease',
        ['Request: queued.*' => 1, 'Request: .* already' => 1, 'Worker: exporting' => 1, 'Worker: .* took it' => 1],
    ],
    'hand-over-retry' => [
        'lease',
        [
            'Request: queued.*' => 1, 'Attempt 1: failed.*' => 1, 'Request: .* already' => 1,
            'Attempt 2: exporting' => 1, 'Duplicate: .* running' => 1, 'Duplicate: .* finished.*' => 1,
        ],
    ],
    'leader' => ['', ['Daemon \d leads' => 2, 'The leader crashes' => 1, 'Sent messages 1, 2, 3, 4' => 1]],
    'stale-page' => [
        '',
        ['Rendering version 1' => 1, 'Serving version 1' => 7, 'Rendering version 2' => 1, 'Serving version 2' => 2],
    ],
    'change-permits' => [
        'permits',
        ['First deploy: 8 calls, at most [12] at once' => 1, 'Second deploy: 8 calls, at most [2-4] at once' => 1],
    ],
    'psr3-logger' => [
        '',
        ['.debug. Lock (acquired|busy|released) {"key":"example:invoice:9".*' => 3, '.warning. Lock timeout .*' => 1],
    ],
];

$names = array_diff(array_map(fn (string $file) => basename($file, '.php'), glob("$directory/*.php")), ['support']);
foreach (['file', 'redis', 'memcached-quorum'] as $backendName) {
    $backend = Backend::start($backendName);
    $environment = ['LOCK_URL' => $backend->has('server') ? implode(' ', $backend->urls) : ''];
    foreach ($names as $name) {
        Expect::contains("($name.php)", file_get_contents("$directory/README.md"));
        [$needs, $lines] = $examples[$name];
        [$status, $output] = Process::run([...Php::command(), "$directory/$name.php"], $environment);
        $what = "$name on $backendName: $output";
        if (!$backend->has($needs)) {
            Expect::matches('/UnsupportedException|Set LOCK_URL/', $output, $what);
            continue;
        }
        Expect::same([0, array_sum($lines)], [$status, substr_count($output, "\n")], $what);
        foreach ($lines as $pattern => $count) {
            Expect::same($count, preg_match_all("/^$pattern$/m", $output), $what);
        }
    }
}
echo "done\n";
?>
--EXPECT--
done
