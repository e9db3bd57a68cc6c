--TEST--
The Prometheus example counts the whole pool, ended workers too, and promtool accepts its text, rules and queries
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Binary, Clock, Expect, FastCgiRequest, FpmPool, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

putenv('LOCK_URL');
ini_set('distlock.path', $path = TempDir::create());
// Each worker is replaced after three requests.
$pool = new FpmPool(2, ['distlock.path' => $path], ['pm.max_requests = 3']);
$example = realpath(__DIR__ . '/../../examples/prometheus');
$get = fn (string $page) => new FastCgiRequest($pool->port, "$example/$page");
$scrape = function () use ($get): array {
    preg_match_all('/^(distlock\S+) (\S+)$/m', $get('metrics.php')->output(), $samples);
    return array_map(floatval(...), array_combine($samples[1], $samples[2]));
};

$workers = array_map(fn () => $get('page.php')->output(), range(1, 10));
Expect::between(4, 10, count(array_unique($workers)));
$samples = $scrape();
foreach (['events_total{%s,type="released"}', 'wait_seconds_bucket{%s,le="+Inf"}', 'attempts_total{%s}'] as $series) {
    Expect::same(10.0, $samples[sprintf("distlock_$series", 'backend="file"')], $series);
}

// A hang shows while it lasts.
$lock = new CacheLock('example:page');
$lock->lock();
$stuck = $get('page.php');
$samples = Clock::until(fn () => ($now = $scrape())['distlock_waits{backend="file"}'] ? $now : null, 'the wait');
Expect::same([1.0, 0.0], [$samples['distlock_holds{backend="file"}'], $samples['distlock_holds{backend="redis"}']]);
$oldestHold = $samples['distlock_oldest_hold_seconds{backend="file"}'];
Expect::between(1e-9, $oldestHold, $samples['distlock_oldest_wait_seconds{backend="file"}']);
file_put_contents("$path/metrics", $text = DistLock\metrics());
$lock->unlock();
Expect::contains('Served', $stuck->output());

$promtool = Binary::find('DISTLOCK_PROMTOOL', 'promtool');
Expect::same([0, ''], Process::run(['sh', '-c', '"$0" check metrics <"$1"', $promtool, "$path/metrics"]));

$dashboard = json_decode(file_get_contents("$example/grafana.json"), true, flags: JSON_THROW_ON_ERROR);
$queries = array_column(array_merge(...array_column($dashboard['panels'], 'targets')), 'expr');
$rule = fn ($query, $number) => ['record' => "panel:$number", 'expr' => strtr($query, ['$__rate_interval' => '1m'])];
$rules = array_map($rule, $queries, array_keys($queries));
$groups = ['groups' => [['name' => 'panels', 'rules' => $rules]]];
file_put_contents("$path/panels.yml", json_encode($groups, JSON_UNESCAPED_SLASHES));
$checks = [
    ['check', 'rules', "$example/alerts.yml", "$path/panels.yml"],
    ['test', 'rules', __DIR__ . '/alerts.test.yml'],
];
foreach ($checks as $arguments) {
    [$status, $output] = Process::run([$promtool, ...$arguments]);
    Expect::same(0, $status, $output);
}

preg_match_all('/distlock_\w+/', file_get_contents("$example/alerts.yml") . implode(' ', $queries), $names);
Expect::between(15, INF, count($names[0]));
foreach ($names[0] as $name) {
    Expect::matches("/^{$name}[{ ]/m", $text, 'a series that a rule or a panel uses');
}
echo "done\n";
?>
--EXPECT--
done
