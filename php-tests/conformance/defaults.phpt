--TEST--
With nothing set, a lock keeps clear of data, lasts as long as its work, and waits no longer than a request
--FILE--
<?php

use DistLock\TimeoutException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$isBesideData = $backend->has('redis') || $backend->lockClass() === MemcacheLock::class;
$lock = $backend->lock('key', ttl: $ttl = Clock::scaled(1));
$other = $backend->remoteLock('key');
$lock->lock();
Expect::same($isBesideData ? 'lock:key' : 'key', $lock->holder()->key);
Clock::pass($ttl * 1.3);
Expect::same([false, true], [$other->tryLock(), $lock->unlock()], 'a ttl leaves renewal on');

$other->lock();
// A thread-safe PHP counts real seconds itself, and ends the whole request.
if (!PHP_ZTS) {
    set_time_limit(1);
    Expect::throws(TimeoutException::class, $lock->lock(...));
    Expect::between(1, Clock::patience(), $lock->waited());
}
ini_set('distlock.max_wait', '0.01');
set_time_limit(3600);
Expect::throws(TimeoutException::class, $lock->lock(...));
echo "done\n";
?>
--EXPECT--
done
