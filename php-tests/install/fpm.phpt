--TEST--
scripts/install enables the extension for FPM, and replaces and removes it under a running worker
--ENV--
NEEDS=fpm
--FILE--
<?php

use DistLock\Harness\{Expect, FpmPool, SandboxPhp, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$install = __DIR__ . '/../../scripts/install';
$extension = getenv('DISTLOCK_EXTENSION');
$sandbox = new SandboxPhp();
putenv('DISTLOCK_PHP_FPM=' . $sandbox->addFpm());
putenv('DISTLOCK_EXTENSION');
$before = $sandbox->files();
$dir = TempDir::create();
$page = function () use ($dir) {
    echo (new CacheLock('key', path: $dir))->synchronized(fn () => 'locked by ' . getmypid());
};
$probe = fn () => var_export(extension_loaded('distlock'));

$sandbox->succeed([$install, '--no-fpm'], $extension);
Expect::same('false', (new FpmPool())->run($probe));

Expect::matches('/Reload FPM.*process_control_timeout/s', $sandbox->succeed([$install], $extension));
$pool = new FpmPool();
$answer = $pool->run($page);
Expect::matches('/^locked by \d+$/', $answer);

file_put_contents("$dir/next.so", file_get_contents($extension) . 'another build');
$sandbox->succeed([$install], "$dir/next.so");
Expect::same(md5_file("$dir/next.so"), md5_file($sandbox->library));
Expect::same($answer, $pool->run($page), 'the same worker after the replacement');

$sandbox->succeed([$install, '--uninstall']);
Expect::same($answer, $pool->run($page), 'the same worker after the removal');
Expect::same($before, $sandbox->files());
Expect::same('false', (new FpmPool())->run($probe));
echo "done\n";
?>
--EXPECT--
done
