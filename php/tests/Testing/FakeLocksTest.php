<?php

declare(strict_types=1);

namespace DistLock\Tests\Testing;

use DistLock\BackendException;
use DistLock\DeadlockException;
use DistLock\Harness\Expect;
use DistLock\Lock;
use DistLock\LockException;
use DistLock\Locks;
use DistLock\LostException;
use DistLock\MultiLock;
use DistLock\OverloadedException;
use DistLock\Symfony\DistLockStore;
use DistLock\Testing\FakeLocks;
use DistLock\Tests\Support\TestCase;
use DistLock\TimeoutException;
use Symfony\Component\Lock\LockFactory;

/**
 * The controls of the fake. php-tests/fake has it pass the conformance tests.
 *
 * @group without-extension
 */
final class FakeLocksTest extends TestCase
{
    public function testAWaitForAnOccupiedKeyMovesTheClock(): void
    {
        $locks = new FakeLocks(prefix: 'app:');
        $locks->occupy('a', 100);
        $lock = $locks->for('a');
        self::assertFalse($lock->tryLock());
        self::assertThrows(TimeoutException::class, fn () => $lock->synchronized(self::fail(...), wait: 40));
        self::assertSame(['app:a', 40.0, 60.0], [$lock->holder()->key, $locks->now(), $lock->holder()->remaining]);
        self::assertTrue($lock->lock() && $lock->unlock());
        self::assertSame([100.0, 60.0], [$locks->now(), $lock->waited()]);
        self::assertSame(['busy a', 'timeout a', 'acquired a', 'released a'], $locks->history());
    }

    public function testAKeyThatIsOccupiedForGoodKeepsOutEveryKindOfLock(): void
    {
        $locks = new FakeLocks();
        $locks->occupy('a');
        self::assertFalse($locks->for('a', permits: 3)->tryLock() || $locks->for('a')->tryLockShared());
        self::assertThrows(DeadlockException::class, $locks->for('a')->lock(...));
        self::assertThrows(OverloadedException::class, $locks->for('a', maxWaiters: 0, retryCount: 5)->lock(...));
        self::assertSame(0.0, $locks->now());
        $locks->free('a');
        self::assertFalse($locks->isHeld('a'));
    }

    public function testLosesAHoldNowOrAsSoonAsItIsTaken(): void
    {
        $locks = new FakeLocks();
        $during = fn () => $locks->for('a')->synchronized(fn () => $locks->lose('a') ?? 'first');
        self::assertSame('first', self::assertThrows(LostException::class, $during)->getResult());
        $locks->lose('a');
        $next = fn () => $locks->for('a')->synchronized(fn () => 'second');
        self::assertSame('second', self::assertThrows(LostException::class, $next)->getResult());
        self::assertSame('second', $next());
        $history = implode(', ', $locks->history());
        self::assertSame('acquired a, lost a, acquired a, lost a, acquired a, released a', $history);
    }

    public function testOnLostThrowsIntoTheWorkOnce(): void
    {
        $locks = new FakeLocks();
        $onLost = fn (Lock $lock) => throw new \DomainException($lock->key());
        $lock = $locks->for('a', ttl: 30, renew: false, onLost: $onLost);
        foreach ([fn () => $locks->lose('a'), fn () => $locks->advance(30)] as $loss) {
            self::assertThrows(\DomainException::class, fn () => $lock->synchronized(fn () => $loss() ?? self::fail()));
        }
        $lock->synchronized(fn () => $locks->advance(29));
        $locks->advance(60);
        self::assertSame(0, $lock->holdCount());
    }

    public function testAnOutageThrowsAndStopsRenewal(): void
    {
        $locks = new FakeLocks();
        [$short, $long] = [$locks->for('short'), $locks->for('long', ttl: 100, renew: true)];
        self::assertTrue($short->lock() && $long->lock());
        $locks->advance(1000);
        $locks->outage();
        self::assertThrows(BackendException::class, $locks->for('other')->tryLock(...));
        self::assertThrows(BackendException::class, $long->isHeld(...));
        $locks->advance(31);
        self::assertSame([0.0, 69.0], [$short->remaining(), $long->remaining()]);
        $locks->outage(false);
        self::assertSame([false, true, 100.0], [$short->isHeld(), $long->isHeld(), $long->remaining()]);
        Expect::warns(fn () => $long->unlock() && $long->synchronized(fn () => $locks->outage()), 'could not release');
    }

    public function testMinHoldKeepsTheKeyTaken(): void
    {
        $locks = new FakeLocks(minHold: 60);
        $locks->for('cron')->synchronized(fn () => $locks->advance(10));
        $locks->advance(49);
        self::assertFalse($locks->all(['another', 'cron'])->tryLock());
        self::assertFalse($locks->isHeld('another'), 'a rollback deletes outright');
        $locks->advance(1);
        $bounded = $locks->for('cron', maxHold: 5);
        self::assertTrue($bounded->tryLock());
        $locks->advance(5);
        self::assertSame([false, false, true], [$bounded->isHeld(), $bounded->unlock(), $locks->isHeld('cron')]);
    }

    public function testPromotesOnlyALoneReader(): void
    {
        $locks = new FakeLocks();
        [$reader, $other] = [$locks->for('a'), $locks->otherProcess()->for('a', ttl: 10, renew: false)];
        self::assertTrue($reader->lockShared() && $other->lockShared());
        self::assertSame([false, true], [$reader->promote(9), $reader->promote()]);
        self::assertSame([false, false], [$locks->for('a')->tryLockShared(), $other->isHeld()]);
    }

    public function testRememberBuildsOnlyWhatIsMissing(): void
    {
        $locks = new FakeLocks();
        self::assertSame(0, $locks->for('a')->remember(fn () => 0, self::fail(...)));
        self::assertSame([], $locks->history());
        self::assertTrue($locks->for('a')->remember(fn () => null, fn () => $locks->isHeld('a')));
    }

    public function testAllHoldsEveryKeyOrNone(): void
    {
        $locks = new FakeLocks();
        $both = $locks->all(['b', 'a', 'b'], ttl: 10, renew: false);
        self::assertInstanceOf(MultiLock::class, $both);
        $locks->occupy('b', 25);
        self::assertSame([false, false], [$both->lock(1), $locks->isHeld('a')]);
        self::assertSame(10.0, $both->synchronized(fn () => $both->remaining()), 'after "a" ran out in the wait');
        $losing = fn () => $both->synchronized(fn () => $locks->lose('a') ?? $both->isHeld());
        self::assertFalse(self::assertThrows(LostException::class, $losing)->getResult());
        self::assertTrue($both->lock() && $both->extend(50) && $both->tryLock() && $both->unlock());
        unset($both, $losing);
        gc_collect_cycles();
        self::assertFalse($locks->isHeld('a') || $locks->isHeld('b'));
    }

    public function testRefusesWhatARealLockRefuses(): void
    {
        $locks = new FakeLocks();
        $bad = [['ttl' => 0], ['ttl' => NAN], ['permits' => 0], ['token' => ''], ['minHold' => INF]];
        foreach ($bad as $options) {
            $refusal = self::assertThrows(\ValueError::class, fn () => $locks->for('a', ...$options));
            self::assertStringContainsString(key($options), $refusal->getMessage());
        }
        self::assertThrows(\ValueError::class, fn () => $locks->for(''));
        self::assertThrows(\ValueError::class, fn () => $locks->all([]));
        self::assertThrows(\ValueError::class, fn () => $locks->for('a')->lock(-1));
        self::assertThrows(\Error::class, fn () => $locks->for('a', tll: 1));
        self::assertThrows(\Error::class, fn () => clone $locks->for('a'));
        self::assertThrows(LockException::class, fn () => serialize($locks->for('a')));
    }

    public function testTheUrlNamesOneSharedFake(): void
    {
        $fake = FakeLocks::shared(prefix: 'app:');
        $locks = new Locks('fake://', prefix: 'app:');
        $symfony = (new LockFactory(new DistLockStore('fake://', prefix: 'app:')))->createLock('a', 30);
        self::assertTrue($symfony->acquire());
        self::assertSame([true, false], [$fake->isHeld('a'), $locks->all(['a'])->tryLock()]);
        $fake->advance(30);
        self::assertFalse($symfony->isAcquired());
        $fake->occupy('a');
        $fake->outage();
        $fake->reset();
        self::assertSame([[], 1], [$fake->history(), $locks->for('a')->synchronized(fn () => 1)]);
        $fake->reset();
    }
}
