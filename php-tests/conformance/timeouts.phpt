--TEST--
A wait that runs out returns false or throws, and never runs the work
--FILE--
<?php

use DistLock\TimeoutException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$holder = $backend->remoteLock('key');
$holder->lock();
$timeouts = [];
$onTimeout = function ($lock) use (&$timeouts) {
    $timeouts[] = $lock;
};

$lock = $backend->lock('key', onTimeout: $onTimeout);
Expect::false($lock->tryLock());
Expect::same([[], 1], [$timeouts, $lock->attempts()], 'tryLock');
Expect::between(0.2, INF, Clock::measure(fn () => Expect::false($lock->lock(0.2))));
Expect::between(0.2, Clock::patience(), $lock->waited());
Expect::same([$lock], $timeouts);

Expect::throws(TimeoutException::class, fn () => $lock->synchronized(fn () => print "ran\n", wait: 0.05));
Expect::same([$lock, $lock], $timeouts);

$counted = $backend->lock('key', retryInterval: 0.05, retryCount: 4, onTimeout: $onTimeout);
Expect::between(0.2, INF, Clock::measure(fn () => Expect::throws(TimeoutException::class, $counted->lock(...))));
Expect::same([$lock, $lock, $counted], $timeouts);

ini_set('distlock.max_wait', '0.05');
$limited = $backend->lock('key');
Expect::throws(TimeoutException::class, $limited->lock(...));
ini_restore('distlock.max_wait');

$throwing = $backend->lock('key', onTimeout: fn () => throw new DomainException());
Expect::throws(DomainException::class, fn () => $throwing->lock(0.01));

Expect::true($holder->unlock());
Expect::true($holder->tryLock(), 'waiters that gave up left nothing behind');
Expect::true($holder->unlock());
Expect::true($lock->lock(Clock::patience()));
Expect::true($lock->unlock());
Expect::same(3, count($timeouts));
echo "done\n";
?>
--EXPECT--
done
