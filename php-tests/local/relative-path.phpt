--TEST--
A relative path is refused wherever it is given, and the suggested __DIR__ reaches the same locks
--FILE--
<?php

use DistLock\Lock;
use DistLock\Harness\{Expect, Php, TempDir};

require __DIR__ . '/../support/bootstrap.php';

chdir($directory = TempDir::create());
foreach (['locks', './locks', '../locks', '.', '~/locks', ' /locks'] as $path) {
    Expect::throws(ValueError::class, fn () => new CacheLock('key', $path), '__DIR__', $path);
    Expect::throws(ValueError::class, fn () => new CacheLock('key', $path, memory: true), '($path)', $path);
    Expect::throws(ValueError::class, fn () => Lock::for('key', "file://$path"), '__DIR__', $path);
    Expect::throws(ValueError::class, fn () => Lock::for('key', "memory://$path"), '__DIR__', $path);
}

[, $output] = Php::run(static fn () => new CacheLock('key'), ['distlock.path' => 'locks']);
Expect::matches('/ValueError.*distlock\.path.*__DIR__/', $output);
Expect::same([], glob("$directory/*"));

file_put_contents('job.php', '<?php return new CacheLock("key", __DIR__ . "/locks");');
$lock = require "$directory/job.php";
Expect::true($lock->lock());
Expect::true(is_file('locks/' . hash('sha256', 'key') . '.distlock'));
echo "done\n";
?>
--EXPECT--
done
