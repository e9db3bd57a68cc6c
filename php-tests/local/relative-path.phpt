--TEST--
A relative path is refused wherever it is given, and the suggested spelling reaches the same locks
--FILE--
<?php

use DistLock\Lock;
use DistLock\Harness\{Expect, Php, TempDir};

require __DIR__ . '/../support/bootstrap.php';

// In one piece, the harness would replace it.
$constant = '__DIR' . '__';
chdir($directory = TempDir::create());
foreach (['locks', './locks', '../locks', '.', '~/locks', ' /locks'] as $path) {
    Expect::throws(ValueError::class, fn () => new CacheLock('key', $path), $constant, $path);
    Expect::throws(ValueError::class, fn () => new CacheLock('key', $path, memory: true), '($path)', $path);
    Expect::throws(ValueError::class, fn () => Lock::for('key', "file://$path"), $constant, $path);
    Expect::throws(ValueError::class, fn () => Lock::for('key', "memory://$path"), $constant, $path);
}

[, $output] = Php::run(static fn () => new CacheLock('key'), ['distlock.path' => 'locks']);
Expect::matches("/ValueError.*distlock\.path.*$constant/", $output);
Expect::same([], glob("$directory/*"));

file_put_contents('job.php', "<?php return new CacheLock('key', $constant . '/locks');");
$lock = require "$directory/job.php";
Expect::true($lock->lock());
Expect::true(is_file('locks/' . hash('sha256', 'key') . '.distlock'));
echo "done\n";
?>
--EXPECT--
done
