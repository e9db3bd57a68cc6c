--TEST--
Memcached is reached through a Unix socket, however its path is written
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Binary, Clock, Expect, Process, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$path = TempDir::create() . '/mem cached.sock';
$user = posix_geteuid() === 0 ? ['-u', 'root'] : [];
new Process([Binary::find('DISTLOCK_MEMCACHED', 'memcached'), '-s', $path, ...$user]);
Clock::until(fn () => @stream_socket_client("unix://$path"), 'the socket');

$lock = new MemcacheLock('key', $path);
Expect::true($lock->tryLock());
foreach (["unix://$path", "memcached://$path", 'memcache://' . rawurlencode($path), "$path?timeout=30"] as $url) {
    Expect::same($lock->token(), (new MemcacheLock('key', $url))->holder()?->token, $url);
}
Expect::true($lock->unlock());
Expect::throws(BackendException::class, (new MemcacheLock('key', "$path.missing"))->tryLock(...), "sock.missing");
echo "done\n";
?>
--EXPECT--
done
