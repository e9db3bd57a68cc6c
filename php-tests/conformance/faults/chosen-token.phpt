--TEST--
A chosen token whose grant goes unanswered is not stored for good
--ENV--
NEEDS=lease proxy
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied()->withOptions('timeout=' . Clock::scaled(0.5));
ini_set('distlock.ttl', '20');
$lock = $backend->lock('key', ttl: INF, token: 'chosen');
Expect::true($lock->lock());
Expect::same(null, $lock->remaining());
Expect::between(3600, INF, $direct->lock('key')->holder()->remaining ?? INF);
Expect::true($lock->unlock());

$backend->eachProxy(fn ($proxy) => $proxy->holdReplies());
Expect::throws(BackendException::class, $lock->tryLock(...));
$holder = $direct->lock('key')->holder();
Expect::between(0, $direct->storedLease(20), $holder === null ? 0 : $holder->remaining);
echo "done\n";
?>
--EXPECT--
done
