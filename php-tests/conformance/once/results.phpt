--TEST--
once() stores any data until it expires or is forgotten, and refuses another fingerprint
--ENV--
NEEDS=once
--FILE--
<?php

use DistLock\{ConflictException, DeadlockException, TimeoutException, UnsupportedException};
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$never = fn () => throw new AssertionError('it ran again');
$once = fn (string $key, callable $work, mixed ...$terms) => $backend->lock($key)
    ->once($work, ...$terms + ['keep' => 600]);

$everyByte = implode(array_map(chr(...), range(0, 255)));
$values = [null, false, 0, -1.5, '', $everyByte, 'O:8:"stdClass":0:{}', ['a' => [1, null]], str_repeat('x', 524_276)];
foreach ($values as $number => $value) {
    Expect::true($value === $once("value:$number", fn () => $value), "value $number");
    Expect::true($value === $once("value:$number", $never), "stored value $number");
}
foreach ([INF, 86400 * 90] as $keep) {
    Expect::same([1, 1], [$once("long:$keep", fn () => 1, keep: $keep), $once("long:$keep", $never)]);
}

$lock = $backend->lock('key');
Expect::same([null, false], [$lock->onceState(), $lock->forget()]);
Expect::throws(DomainException::class, fn () => $lock->once(fn () => throw new DomainException(), 600));
Expect::same([null, false], [$lock->onceState(), $lock->isLocked()]);
$work = fn ($given) => [$given === $lock, $lock->isHeld(), $backend->lock('key')->onceState()];
Expect::same([true, true, 'running'], $lock->once($work, 600, recover: $never));
Expect::same(['fresh', false], [$lock->onceState(), $lock->isLocked()]);

$holder = $backend->remoteLock('key');
$holder->lock();
Expect::same([true, true, 'running'], $lock->once($never, 600, wait: 0), 'a stored result takes no lock');
$holder->unlock();
Expect::same([true, null, false], [$lock->forget(), $lock->onceState(), $lock->forget()]);
$holder->lock();
Expect::throws(TimeoutException::class, fn () => $lock->once($never, 600, wait: Clock::scaled(0.3)));
$holder->unlock();

Expect::same([1, 2], [$lock->once(fn () => 1, 0), $lock->once(fn () => 2, 0.05, fingerprint: 'old')]);
Clock::pass(0.06);
Expect::same([null, 3], [$lock->onceState(), $lock->once(fn () => 3, 600, fingerprint: 'new')]);

$conflicts = function () use ($once, $never): string {
    foreach (['other', '', null] as $other) {
        Expect::throws(ConflictException::class, fn () => $once('paid', $never, fingerprint: $other), 'fingerprint');
    }
    return 'receipt';
};
Expect::same('receipt', $once('paid', $conflicts, fingerprint: 'body'));
Expect::same($conflicts(), $once('paid', $never, fingerprint: 'body'));

$page = $backend->lock('page');
Expect::same('old', $page->once(fn () => 'old', 0, stale: 600));
Expect::same('stale', $page->onceState());
Expect::throws(DomainException::class, fn () => $page->once(fn () => throw new DomainException(), 600, stale: 600));
Expect::same('stale', $page->onceState(), 'a refresh that fails leaves the old result');
$meanwhile = fn () => 'new beside ' . $once('page', $never, stale: 600);
Expect::same('new beside old', $page->once($meanwhile, 600, stale: 600));
Expect::same('new beside old', $once('page', $never));

$nested = $backend->lock('nested');
Expect::throws(DeadlockException::class, fn () => $nested->once(fn () => $nested->once($never, 600), 600));
Expect::throws(DeadlockException::class, fn () => $nested->once(fn () => $once('nested', $never), 600));
Expect::same([1, true], $nested->synchronized(fn () => [$nested->once(fn () => 1, 600), $nested->isHeld()]));

foreach ([-1, NAN, 1e12] as $bad) {
    Expect::throws(ValueError::class, fn () => $lock->once($never, $bad), '$keep');
    Expect::throws(ValueError::class, fn () => $lock->once($never, 1, stale: $bad), '$stale');
}
if ($backend->has('permits')) {
    Expect::throws(UnsupportedException::class, fn () => $backend->lock('key', permits: 2)->once($never, 1), 'permits');
}
echo "done\n";
?>
--EXPECT--
done
