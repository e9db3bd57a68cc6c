<?php

declare(strict_types=1);

namespace DistLock\Tests\Transaction;

use DistLock\BackendException;
use DistLock\LockException;
use DistLock\Locks;
use DistLock\LostException;
use DistLock\Testing\FakeLocks;
use DistLock\Tests\Support\Stockroom;
use DistLock\Tests\Support\TestCase;
use DistLock\TimeoutException;

/** @group without-extension */
final class FakeTest extends TestCase
{
    public function testATransactionMeetsEveryFaultOfTheFake(): void
    {
        [$room, $locks] = [Stockroom::empty('sqlite'), new FakeLocks(wait: 60)];
        $pdo = $room->pdo();
        $sell = fn (?\Closure $meanwhile = null)
            => $locks->transaction([7, 8], $pdo, fn () => Stockroom::sell($pdo, $meanwhile));
        self::assertSame(1, $sell());
        self::assertThrows(LostException::class, fn () => $sell(fn () => $locks->lose('8')));
        $locks->occupy('7');
        self::assertThrows(TimeoutException::class, $sell);
        self::assertEqualsWithDelta(60.0, $locks->now(), 1e-6);
        $locks->free('7');
        self::assertSame(2, $sell($locks->outage(...)));
        self::assertThrows(BackendException::class, $sell);
        self::assertSame([1, 2], $room->sales());
    }

    public function testRefusesWhatTheRealOneRefuses(): void
    {
        [$locks, $pdo] = [new Locks('fake://'), new \PDO('sqlite::memory:')];
        self::assertThrows(\ValueError::class, fn () => $locks->transaction([], $pdo, self::fail(...)));
        self::assertThrows(\ValueError::class, fn () => $locks->transaction('a', $pdo, self::fail(...), wait: -1));
        $pdo->exec('BEGIN');
        self::assertThrows(LockException::class, fn () => $locks->transaction('a', $pdo, self::fail(...)));
        self::assertSame(0, $pdo->exec('COMMIT'));
    }

    public function testWaitIsTheDefaultOfEveryCall(): void
    {
        $locks = new FakeLocks(wait: 0.25);
        $locks->occupy('a');
        $calls = [
            [0.25, fn () => $locks->for('a')->lock()],
            [0.25, fn () => $locks->all(['a', 'b'])->synchronized(self::fail(...))],
            [3.0, fn () => $locks->for('a')->synchronized(self::fail(...), wait: 3)],
            [0.0, fn () => $locks->for('a', wait: 0)->lock()],
            [0.7, fn () => $locks->for('a', retryCount: 7)->lock()],
        ];
        foreach ($calls as [$seconds, $call]) {
            $start = $locks->now();
            self::assertThrows(TimeoutException::class, $call);
            self::assertEqualsWithDelta($seconds, $locks->now() - $start, 1e-5);
        }
        set_time_limit(3600);
        try {
            self::assertThrows(TimeoutException::class, fn () => $locks->for('a', wait: 7200)->lock());
            self::assertGreaterThan(7200, $locks->now());
        } finally {
            set_time_limit(0);
        }
        foreach ([['wait' => -1], ['wait' => NAN], ['wait' => 1, 'retryCount' => 1]] as $options) {
            self::assertThrows(\ValueError::class, fn () => new FakeLocks(...$options));
        }
        self::assertThrows(\TypeError::class, fn () => new FakeLocks(wait: 'soon'));
    }
}
