<?php

declare(strict_types=1);

namespace DistLock\Harness;

// Chooses the tests for one run of scripts/test --all: select-tests.php LABEL REPORT CHOSEN RELEVANT PATH...
// CHOSEN and RELEVANT are lists of backends, or empty for all. A test that names no relevant backend is not repeated.
// It prints the backends and then a test per line, or nothing. What this PHP cannot run is appended to REPORT.

require __DIR__ . '/../bootstrap.php';

[, $label, $report, $chosen, $relevant] = $argv;
$listed = fn (string $names): array => array_filter(explode(',', $names)) ?: array_keys(BackendTable::rows());
$backends = array_intersect($listed($chosen), $listed($relevant));
$plan = new TestPlan(TempDir::create(), $backends);
array_map($plan->add(...), array_slice($argv, 5));

$tests = [];
$leftOut = [];
foreach ($plan->tests as $copy => $arguments) {
    preg_match('/^(?:--backend (\S+) )?(.*)$/s', $arguments, $match);
    [, $backend, $name] = $match;
    $source = file_get_contents($copy);
    if ($relevant !== '' && !preg_match('/BackendTable|' . strtr($relevant, ',', '|') . '/i', $source)) {
        continue;
    }
    if ($lack = Requirements::ofBackend($backend)->lacked()) {
        $leftOut[$lack][] = "the $backend backend";
        $backends = array_diff($backends, [$backend]);
    } elseif ($lack = Requirements::ofTest($source)->lacked()) {
        $leftOut[$lack][] = $name;
    } else {
        $inProject = dirname(__DIR__, 3) . "/$name";
        $tests[] = is_file($inProject) ? $inProject : "/$name";
    }
}

foreach ($leftOut as $lack => $names) {
    $lines = ["$label, for lack of $lack (tests: " . count($names) . ')', ...array_unique($names)];
    file_put_contents($report, implode("\n    ", $lines) . "\n", FILE_APPEND);
}
echo $tests ? implode("\n", [implode(',', $backends), ...array_unique($tests)]) : '';
