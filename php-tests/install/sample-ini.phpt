--TEST--
The distlock.ini that we ship sets nothing, and its suggestions are all valid
--FILE--
<?php

use DistLock\Harness\{Expect, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$shipped = __DIR__ . '/../../packaging/distlock.ini';
Expect::same([], parse_ini_file($shipped));

$uncommented = TempDir::create() . '/distlock.ini';
file_put_contents($uncommented, preg_replace('/^;(?=distlock\.)/m', '', file_get_contents($shipped)));
$settings = parse_ini_file($uncommented);
Expect::true(count($settings) > 2);
foreach ($settings as $name => $value) {
    Expect::same(true, ini_set($name, $value) !== false, $name);
}
echo "done\n";
?>
--EXPECT--
done
