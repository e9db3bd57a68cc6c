--TEST--
A resume() that fails in an outage throws, and leaves the hold as it was detached
--ENV--
NEEDS=quorum
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied();
$minority = array_slice($backend->proxies, 0, intdiv(count($backend->proxies), 2));
array_map(fn ($proxy) => $proxy->refuse(), $minority);
$lock = $backend->lock('key', ttl: 3600);
$lock->lock();
$token = $lock->detach();

array_map(fn ($proxy) => $proxy->heal(), $minority);
$needed = $backend->proxies[count($minority)];
$needed->refuse();
foreach ([false, true] as $keepToken) {
    Expect::throws(BackendException::class, fn () => $backend->lock('key', ttl: 5)->resume($token, $keepToken));
}

$needed->heal();
Expect::true($direct->lock('key')->holder()->remaining > 3000);
Expect::true($lock->resume($token) && $lock->unlock());
echo "done\n";
?>
--EXPECT--
done
