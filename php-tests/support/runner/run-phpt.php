<?php

declare(strict_types=1);

namespace DistLock\Harness;

// The phpt stage of scripts/test: run-phpt.php RUN_TESTS_PHP TALLY_FILE BACKENDS PATH...
// BACKENDS is a comma-separated list, or empty for all. "PASSED FAILED" is appended to TALLY_FILE.

require __DIR__ . '/../bootstrap.php';

[, $runTests, $tallyFile, $backends] = $argv;
$directory = realpath(TempDir::create());
$plan = new TestPlan($directory, array_filter(explode(',', $backends)) ?: array_keys(BackendTable::rows()));
try {
    array_map($plan->add(...), array_slice($argv, 4));
    $plan->tests || $plan->otherStages || throw new \ValueError('No test matches');
} catch (\ValueError $error) {
    fwrite(STDERR, $error->getMessage() . "\n");
    exit(2);
}

if (!$plan->tests) {
    fwrite(STDERR, 'These tests run only with --stage ' . implode(',', $plan->otherStages) . "\n");
    exit(2);
}

pcntl_async_signals(true);
pcntl_signal(SIGINT, fn () => exit(130));
pcntl_signal(SIGTERM, fn () => exit(143));

// run-tests.php writes files beside itself. Its second try would hide the output of a flaky test.
$runner = str_replace('&& error_may_be_retried(', '&& false && error_may_be_retried(', file_get_contents($runTests));
file_put_contents("$directory/run-tests.php", $runner);
$servers = new SharedServers();
$run = new Process(
    [
        ...[PHP_BINARY, "$directory/run-tests.php", '-q', '-p', ...Php::command(), '-W', "$directory/results"],
        // Shuffling also makes the batches small, which keeps every worker busy to the end.
        ...['-j' . (getenv('DISTLOCK_JOBS') ?: 12), '--shuffle', '--show-diff', '-g', 'FAIL,BORK,WARN,LEAK,SKIP'],
        ...['--show-slow', (int) Clock::scaled(20000), '--set-timeout', (int) (4 * Clock::patience())],
        ...(stream_isatty(STDOUT) ? [] : ['--no-color', ...(PHP_VERSION_ID >= 80200 ? ['--no-progress'] : [])]),
        $directory,
    ],
    environment: ['DISTLOCK_SHARED_SERVERS' => $servers->path, 'TEST_PHP_SRCDIR' => $directory],
);
$servers->serveWhileRunning($run);

// Only a plain pass counts: a skip, a pass on the second try and a test that never ran are failures.
preg_match_all('/^PASSED\t(.*)$/m', (string) @file_get_contents("$directory/results"), $passed);
$failed = array_diff_key($plan->tests, array_flip($passed[1]));
$stage = getenv('DISTLOCK_STAGE');
foreach ($failed as $arguments) {
    echo 'failed: scripts/test ', $stage ? "--stage $stage " : '', "$arguments\n";
}
file_put_contents($tallyFile, count($plan->tests) - count($failed) . ' ' . count($failed) . "\n", FILE_APPEND);
