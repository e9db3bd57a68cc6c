<?php

declare(strict_types=1);

// The page that Prometheus scrapes. Each worker is a series of its own, so one that ends does not make
// a counter fall. Add them up in the query: sum without (worker) (rate(distlock_events_total[5m]))

$directory = require __DIR__ . '/directory.php';
$counters = [
    'attempts' => 'distlock_attempts_total',
    'waited' => 'distlock_waited_seconds_total',
    'held' => 'distlock_held_seconds_total',
];
$families = [];

foreach (glob("$directory/*.json") as $file) {
    $pid = (int) basename($file);
    // Another scrape may have just removed it.
    $stats = json_decode((string) @file_get_contents($file), true);
    if ($stats === null) {
        continue;
    }
    $worker = "worker=\"$pid\"";

    foreach ($stats['backends'] as $backend => $totals) {
        foreach (array_filter($totals) ? $totals : [] as $field => $value) {
            $name = $counters[$field] ?? 'distlock_events_total';
            $type = isset($counters[$field]) ? '' : ",type=\"$field\"";
            $families["$name counter"][] = "$name{{$worker},backend=\"$backend\"$type} $value";
        }
    }

    $name = 'distlock_wait_seconds';
    foreach ($stats['waits']['buckets'] as $bound => $count) {
        $families["$name histogram"][] = "{$name}_bucket{{$worker},le=\"$bound\"} $count";
    }
    $families["$name histogram"][] = "{$name}_sum{{$worker}} {$stats['waits']['sum']}";
    $families["$name histogram"][] = "{$name}_count{{$worker}} {$stats['waits']['count']}";

    // A worker that has ended is reported this one last time.
    if (!posix_kill($pid, 0)) {
        @unlink($file);
    }
}

header('Content-Type: text/plain; version=0.0.4');
foreach ($families as $declaration => $samples) {
    echo "# TYPE $declaration\n", implode("\n", $samples), "\n";
}
