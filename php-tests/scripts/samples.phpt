--TEST--
Every sample of the README and the guide runs as printed, beside the application's data under the same names
--ENV--
NEEDS=phpredis pcntl sqlite
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$redis = $backend->stores[0];
$data = ['order:42' => 'paid', 'stock:7' => '3', 'import' => '1', 'account:1' => '100', 'account:2' => '50'];
array_map(fn ($key, $value) => $redis->call('SET', $key, $value), array_keys($data), $data);

$directory = TempDir::create();
$prelude = sprintf(
    '<?php require %s; ini_set("distlock.redis", getenv("REDIS_URL")); ini_set("distlock.path", %s);'
        . ' ($cache = new Redis())->connect("127.0.0.1", %d); $pdo = new PDO("sqlite::memory:");',
    var_export(__DIR__ . '/../../php/autoload.php', true),
    var_export($directory, true),
    $redis->port,
);
$works = ['ship', 'charge', 'findCharge', 'sell', 'import', 'transfer', 'buildReport', 'tellCustomerToRetry'];
foreach ($works as $work) {
    $prelude .= "function $work() { echo \"worked\\n\"; return 'result'; }";
}
$prelude .= '[$id, $body] = [7, "{}"];';
$epilogue = 'exit(($report ?? "result") === "result" && ($left ?? "result") === "result" ? 0 : 1);';

// What the crontab line finds on a host.
$php = implode(' ', array_map(escapeshellarg(...), Php::command()));
$programs = ['php' => $php, 'distlock' => "$php " . escapeshellarg(__DIR__ . '/../../php/bin/distlock')];
foreach ($programs as $name => $command) {
    file_put_contents("$directory/$name", "#!/bin/sh\nexec $command \"\$@\"\n");
    chmod("$directory/$name", 0o755);
}
file_put_contents("$directory/import.php", "worked\n");
$environment = ['REDIS_URL' => $backend->url(), 'LOCK_URL' => $backend->url(), 'PATH' => "$directory:/bin:/usr/bin"];

foreach (['README.md', 'docs/guide.md'] as $page) {
    $text = file_get_contents(__DIR__ . "/../../$page");
    Expect::between(1, INF, preg_match_all('/^```(\w*)\n(.*?)^```/ms', $text, $found, PREG_SET_ORDER));
    foreach ($found as [, $language, $sample]) {
        Expect::false((bool) preg_match('~://\w~', $sample), "a sample that names a host would reach for it: $sample");
        if ($language === 'sh') {
            // demo.phpt and the tests under install/ run these, and the last one is running now.
            Expect::matches('~^(scripts/(demo|install|test) +#.*\n)+$~', $sample);
            continue;
        }
        file_put_contents("$directory/sample.php", "$prelude\n$sample$epilogue");
        [$status, $output] = Process::run(match ($language) {
            'php' => [...Php::command(), "$directory/sample.php"],
            'cron' => ['sh', '-c', 'cd "$0"; ' . preg_replace('/^(\S+ +){5}/', '', $sample), $directory],
        }, $environment);
        Expect::matches('/^(worked\n)+$/', $output, $sample);
        Expect::same(0, $status, $sample);
        $locks = array_values(preg_grep('/~distlock~/', $redis->call('KEYS', 'lock:*'), PREG_GREP_INVERT));
        Expect::same($language === 'cron' ? ['lock:import'] : [], $locks, $sample);
        Expect::same(array_values($data), $redis->call('MGET', ...array_keys($data)), $sample);
    }
}
Expect::same('result', $redis->get('report'));
echo "done\n";
?>
--EXPECT--
done
