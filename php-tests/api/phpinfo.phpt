--TEST--
phpinfo() and php --ri show the settings without passwords
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process};

require __DIR__ . '/../support/bootstrap.php';

$shown = [
    'redis://user:hunter2@a.invalid/2' => 'redis://***@a.invalid/2',
    'redis://hunter2@a.invalid' => 'redis://***@a.invalid',
    'redis://:hunter2@x,/?y=hunter2@a.invalid' => 'redis://***@a.invalid',
    ':hunter2,hunter2@a.invalid' => '***@a.invalid',
    'redis://:hunter2@a.invalid, redis://:hunter2@b.invalid' => 'redis://***@a.invalid,redis://***@b.invalid',
    'redis://a.invalid?timeout=1&Password=hunter2&hunter2' => 'redis://a.invalid?timeout=1&Password=***',
    'redis://a.invalid?auth=hunter2@hunter2' => 'redis://***',
    'redis+sentinel://a.invalid,b.invalid/m?sentinel_password=hunter2'
        => 'redis+sentinel://a.invalid,b.invalid/m?sentinel_password=***',
    'mysql:host=a.invalid;password=hunter2' => 'mysql:host=a.invalid;password=***',
    'redis://app:hunter2' => 'redis://***',
    'redis://[::1],a.invalid:6379/2' => 'redis://[::1],a.invalid:6379/2',
];
foreach ($shown as $url => $expected) {
    $settings = array_fill_keys(array_map(
        fn ($name) => "distlock.$name",
        ['redis', 'redlock', 'memcache', 'mysql', 'postgres'],
    ), "\"$url\"");
    [, $output] = Process::run([PHP_BINARY, ...Php::options($settings), '--ri', 'distlock']);
    Expect::contains("distlock.redlock => $expected => $expected\n", $output);
    Expect::lacks('hunter2', $output);
}

ini_set('distlock.redis', 'redis://:hunter2@a.invalid');
ob_start();
phpinfo(INFO_MODULES);
$output = ob_get_clean();
Expect::contains('Version => ' . phpversion('distlock'), $output);
Expect::contains("distlock.redis => redis://***@a.invalid => redis://127.0.0.1:6379\n", $output);
Expect::contains("distlock.prefix => no value => no value\n", $output);
echo "done\n";
?>
--EXPECT--
done
