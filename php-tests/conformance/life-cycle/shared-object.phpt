--TEST--
Each call on a shared object answers for the hold that its Fiber entered
--FILE--
<?php

use DistLock\{LostException, MultiLock};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$start = function ($work) {
    ($fiber = new Fiber($work))->start();
    return $fiber;
};
$multi = $backend->name === 'fake' ? DistLock\Testing\FakeMultiLock::class : MultiLock::class;

foreach ([$backend->lock('key'), new $multi($backend->lock('a'), $backend->lock('b'))] as $lock) {
    $work = fn () => $lock->synchronized(fn () => [Fiber::suspend(), $lock->isHeld()][1]);
    $holder = $start($work);
    Expect::same([false, false], $start(fn () => [$lock->lock(0), $lock->unlock()])->getReturn());

    // The hold that it was refused for has ended by the time of its unlock().
    $slow = $start(fn () => [$lock->tryLock(), Fiber::suspend(), $lock->remaining(), $lock->unlock()]);
    $holder->resume();
    $twice = $start(fn () => [$lock->lock(), $lock->unlock(), Fiber::suspend(), $lock->unlock()]);
    $next = $start($work);
    array_map(fn ($fiber) => $fiber->resume(), [$slow, $twice, $next]);
    Expect::same([[false, null, 0.0, false], [true, true, null, false]], [$slow->getReturn(), $twice->getReturn()]);
    Expect::same([true, true], [$holder->getReturn(), $next->getReturn()]);
}

if ($backend->has('lease')) {
    $lock = $backend->lock('key');
    $fence = fn () => $backend->has('fence') ? $lock->fence() : $lock->assertHeld();
    $ousted = $start(fn () => Expect::throws(LostException::class, fn () => $lock->synchronized(
        function () use ($lock, $fence) {
            [$token] = [$lock->token(), $fence(), Fiber::suspend()];
            Expect::same([$token, 0.0], [$lock->token(), $lock->remaining()]);
            Expect::throws(LostException::class, $fence, 'was lost');
            Expect::throws(LostException::class, $lock->lock(...), 'was lost');
            Expect::false($lock->extend());
        },
    )));
    Expect::true($lock->forceUnlock() && $lock->lock());
    $ousted->resume();
    Expect::same([true, true, true], [$ousted->isTerminated(), $lock->isHeld(), $lock->unlock()]);

    $silent = $start(fn () => $lock->lock() && !Fiber::suspend() && $lock->unlock());
    Expect::true($lock->forceUnlock() && $lock->lock());
    Expect::throws(LostException::class, $silent->resume(...));
    Expect::true($lock->unlock());
}
echo "done\n";
?>
--EXPECT--
done
