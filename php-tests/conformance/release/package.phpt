--TEST--
The Composer package says so if the extension is the older, released one
--ENV--
NEEDS=release !server
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process};

require __DIR__ . '/../../support/bootstrap.php';

$package = __DIR__ . '/../../../php';
$released = Php::command(['extension' => getenv('DISTLOCK_RELEASE_EXTENSION')]);
$load = ['-r', 'require $argv[1];', "$package/autoload.php"];

Expect::same([0, ''], Process::run([...Php::command(), ...$load]));
Expect::contains('Uncaught DistLock\OutdatedExtensionException', Process::run([...$released, ...$load])[1]);

[$status, $output] = Process::run([...$released, "$package/bin/distlock", 'check', 'memory://']);
Expect::matches('/^distlock: The distlock extension .* is older than the Composer package .*\n$/D', $output);
Expect::same(78, $status);
echo "done\n";
?>
--EXPECT--
done
