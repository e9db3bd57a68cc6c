--TEST--
A user and password log in to Memcached, and a refusal names its cause
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Clock, Expect, MemcachedServer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$users = TempDir::create() . '/users';
file_put_contents($users, "app:p@ss/secret\n");
$at = (new MemcachedServer(['--auth-file', $users]))->address();
$url = "memcached://app:p%40ss%2Fsecret@$at";

$lock = new MemcacheLock('key', $url, ttl: Clock::scaled(1.5), renew: true);
$lock->lock();
Expect::false((new MemcacheLock('key', $url))->lock(Clock::scaled(2)));
Expect::true($lock->unlock(), 'renewal logs in too');

foreach ([$at, "memcache://app:bad-secret@$at", "memcache://nobody:p%40ss%2Fsecret@$at"] as $refused) {
    $error = Expect::throws(BackendException::class, (new MemcacheLock('key', $refused))->lock(...), 'authenticat');
    Expect::lacks('secret', $error->getMessage());
}
Expect::throws(ValueError::class, fn () => new MemcacheLock('key', "memcache://app@$at"), 'password');

$open = new MemcachedServer();
$needless = new MemcacheLock('key', "memcache://app:secret@{$open->address()}");
Expect::true($needless->synchronized('is_object'));
Expect::same(null, $open->get('~distlock~auth'), 'a server that asks for no password keeps none');
echo "done\n";
?>
--EXPECT--
done
