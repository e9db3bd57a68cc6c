--TEST--
A directory that cannot be used is an error that names it and the cause
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Expect, Peer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$root = TempDir::create();
touch("$root/file");
mkdir("$root/read-only", 0555);
$peer = new Peer();
if (posix_geteuid() === 0) {
    // Root may write anywhere. The classes are loaded first, as "nobody" may not be able to read them.
    $peer->run(fn () => class_exists(Expect::class) && posix_setuid(posix_getpwnam('nobody')['uid']));
}

foreach (['file/locks' => 'Not a directory', 'read-only/locks' => 'Permission denied'] as $path => $cause) {
    foreach ([false, true] as $memory) {
        $attempt = fn () => (new CacheLock('key', "$root/$path", $memory))->synchronized('is_object');
        $error = Expect::throws(BackendException::class, fn () => $peer->run($attempt), "$root/$path");
        Expect::contains($cause, $error->getMessage());
    }
}

$lock = new CacheLock('key', "$root/made/on demand/");
Expect::true($lock->tryLock());
Expect::true((new CacheLock('key', "$root/made/../made/on demand"))->isLocked());
echo "done\n";
?>
--EXPECT--
done
