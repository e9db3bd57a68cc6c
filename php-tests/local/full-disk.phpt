--TEST--
A file system with no room for the table says so, and is left as it was
--ENV--
NEEDS=root
--FILE--
<?php

use DistLock\Harness\{Expect, Php, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$path = TempDir::create();
$script = <<<PHP
    try {
        (\$lock = new CacheLock('key', '$path', memory: true))->lock();
    } catch (DistLock\BackendException \$error) {
        echo \$error->getMessage(), '; files: ', count(glob('$path/*'));
    }
    PHP;
$mount = ['unshare', '--mount', 'sh', '-c', 'mount -t tmpfs -o size=1m none "$0" && exec "$@"', $path];
[, $output] = Process::run([...$mount, ...Php::command(), '-r', $script]);
Expect::matches('/No space left.*; files: 0$/', $output);
echo "done\n";
?>
--EXPECT--
done
