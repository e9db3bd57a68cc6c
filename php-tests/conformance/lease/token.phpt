--TEST--
A token that the caller chose is stored, and does not let a second object in
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$lock = $backend->lock('key', token: "job 7\0\xff");
$twin = $backend->remoteLock('key', token: "job 7\0\xff");

$lock->lock();
Expect::same("job 7\0\xff", $lock->token());
$holder = $backend->lock('key')->holder();
Expect::same("job 7\0\xff", $holder->token);
// A chosen token names no process. Only the note that a hold gets after a second does.
Expect::true(in_array([$holder->host, $holder->pid], [[null, null], [gethostname(), getmypid()]], true));

Expect::false($twin->tryLock());
Expect::false($twin->lock(0.2));
Expect::false($twin->unlock());
Expect::true($lock->isHeld(), 'the twin cleaned up nothing');
Expect::true($lock->unlock());
Expect::true($twin->lock());
echo "done\n";
?>
--EXPECT--
done
