--TEST--
Every PHP sample of the README and the guide runs, does its work and leaves no lock
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis');
$directory = TempDir::create();
$prelude = sprintf(
    '<?php require %s; ini_set("distlock.redis", getenv("REDIS_URL")); ini_set("distlock.path", %s);',
    var_export(__DIR__ . '/../../php/autoload.php', true),
    var_export($directory, true),
);
foreach (['ship', 'sell', 'import', 'transfer', 'buildReport', 'tellCustomerToRetry'] as $work) {
    $prelude .= "function $work() { echo \"worked\\n\"; }";
}

foreach (['README.md', 'docs/guide.md'] as $page) {
    $text = file_get_contents(__DIR__ . "/../../$page");
    Expect::between(1, INF, preg_match_all('/^```php\n(.*?)^```/ms', $text, $found));
    foreach ($found[1] as $sample) {
        Expect::false((bool) preg_match('~://\w~', $sample), "a sample that names a host would reach for it: $sample");
        file_put_contents("$directory/sample.php", "$prelude\n$sample");
        $environment = ['REDIS_URL' => $backend->url(), 'LOCK_URL' => ''];
        [$status, $output] = Process::run([...Php::command(), "$directory/sample.php"], $environment);
        Expect::matches('/^(worked\n)+$/', $output, $sample);
        Expect::same([0, 0], [$status, $backend->stores[0]->call('DBSIZE')], $sample);
    }
}
echo "done\n";
?>
--EXPECT--
done
