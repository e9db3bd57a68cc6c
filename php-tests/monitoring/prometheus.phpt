--TEST--
The Prometheus example reports the totals of every FPM worker, and forgets those that have ended
--ENV--
NEEDS=pcntl fpm
--FILE--
<?php

use DistLock\Testing\{Clock, Expect, FastCgiRequest, FpmPool, TempDir};

require __DIR__ . '/../support/bootstrap.php';

putenv('METRICS_DIR=' . TempDir::create() . '/metrics');
putenv('LOCK_URL');
$locks = TempDir::create();
// Each worker is replaced after three requests.
$pool = new FpmPool(2, ['distlock.path' => $locks], ['pm.max_requests = 3']);
$example = realpath(__DIR__ . '/../../examples/prometheus');
$get = fn (string $page) => new FastCgiRequest($pool->port, "$example/$page");
$samples = function (string $series, string $text): array {
    preg_match_all("/^$series (\\S+)$/m", $text, $match);
    return array_map('floatval', array_combine($match[1], $match[2]));
};

$served = [];
for ($pair = 0; $pair < 5; $pair++) {
    // A worker stays with its request until the connection closes.
    $requests = [$get('page.php'), $get('page.php')];
    while ($requests) {
        $served[] = (int) substr(array_shift($requests)->output(), strlen('Served by '));
    }
}
$expected = array_map('floatval', array_count_values($served));
ksort($expected);

$metrics = $get('metrics.php')->output();
$totals = [
    'distlock_events_total{worker="(\d+)",backend="file",type="acquired"}',
    'distlock_events_total{worker="(\d+)",backend="file",type="released"}',
    'distlock_wait_seconds_bucket{worker="(\d+)",le="\+Inf"}',
    'distlock_wait_seconds_count{worker="(\d+)"}',
];
foreach ($totals as $series) {
    $found = $samples($series, $metrics);
    ksort($found);
    Expect::same($expected, $found, $series);
}
$family = '# TYPE (\w+) (counter|histogram)\n(\2\w*{\w+="[^"]+"(,\w+="[^"]+")*} [\d.E-]+\n)+';
Expect::matches("/\\A($family){5}\\z/", $metrics, 'the text format');

Clock::until(fn () => count($samples($totals[0], $get('metrics.php')->output())) <= 2, 'ended workers to go');
echo "done\n";
?>
--EXPECT--
done
