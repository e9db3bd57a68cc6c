--TEST--
Every sample of the README and the guide runs as printed, beside the application's data under the same names
--ENV--
NEEDS=phpredis sqlite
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
    '<?php require %s; ini_set("distlock.path", %s);'
        . ' ($cache = new Redis())->connect("127.0.0.1", %d); $pdo = new PDO("sqlite::memory:");',
    var_export(__DIR__ . '/../../php/autoload.php', true),
    var_export($directory, true),
    $redis->port,
);
$works = ['ship', 'sell', 'import', 'transfer', 'buildReport'];
foreach ($works as $work) {
    $prelude .= "function $work() { echo \"worked\\n\"; return 'result'; }";
}
$epilogue = 'exit(($report ?? "result") === "result" && ($left ?? "result") === "result" ? 0 : 1);';

$environment = ['REDIS_URL' => $backend->url(), 'LOCK_URL' => $backend->url()];

foreach (['README.md', 'docs/guide.md'] as $page) {
    $text = file_get_contents(__DIR__ . "/../../$page");
    Expect::between(1, INF, preg_match_all('/^```(\w*)\n(.*?)^```/ms', $text, $found, PREG_SET_ORDER));
    foreach ($found as $number => [, $language, $sample]) {
        Expect::false((bool) preg_match('~://\w~', $sample), "a sample that names a host would reach for it: $sample");
        if ($language === 'sh') {
            // The tests under install/ run the first, and the second is running now.
            Expect::matches('~^(scripts/(install|test) +#.*\n)+$~', $sample);
            continue;
        }
        // The first sample of a page makes the service, and the others use it.
        $service = $number === 0 ? '' : strtok($found[0][2], "\n");
        file_put_contents("$directory/sample.php", "$prelude\n$service\n$sample$epilogue");
        [$status, $output] = Process::run([...Php::command(), "$directory/sample.php"], $environment);
        Expect::matches('/^(worked\n)+$/', $output, $sample);
        Expect::same(0, $status, $sample);
        $locks = array_values(preg_grep('/~distlock~/', $redis->call('KEYS', 'lock:*'), PREG_GREP_INVERT));
        Expect::same([], $locks, $sample);
        Expect::same(array_values($data), $redis->call('MGET', ...array_keys($data)), $sample);
    }
}
Expect::same('result', $redis->get('report'));
echo "done\n";
?>
--EXPECT--
done
