<?php

declare(strict_types=1);

namespace DistLock\Tests;

use DistLock\Locks;
use DistLock\Symfony\DistLockStore;
use DistLock\Tests\Support\TestCase;
use Symfony\Component\Lock\LockFactory;

final class LocksTest extends TestCase
{
    public function testTheOptionsOfALockWinOverTheDefaults(): void
    {
        $locks = new Locks(self::redis()->url(), prefix: 'app:', ttl: 600);
        $holder = fn () => $this->plainLock(prefix: 'app:')->holder();
        self::assertGreaterThan(500, $locks->for($this->key)->synchronized($holder)->remaining);
        self::assertLessThan(61, $locks->for($this->key, ttl: 60)->synchronized($holder)->remaining);
        $locks->for($this->key, minHold: 60)->synchronized($holder);
        self::assertNotNull($holder());
    }

    public function testAllTakesEachKeyOnce(): void
    {
        $locks = new Locks(self::redis()->url(), prefix: $this->key);
        $taken = fn () => [$locks->for('1')->isLocked(), $locks->for('b')->isLocked()];
        self::assertSame([true, true], $locks->all(new \ArrayIterator([1, 'b', '1']))->synchronized($taken));
        self::assertSame([false, false], $taken());
        self::assertThrows(\TypeError::class, fn () => $locks->all([null]));
    }

    public function testRefusesBadSettingsAtOnce(): void
    {
        $error = self::assertThrows(\ValueError::class, fn () => new Locks(''));
        self::assertStringStartsWith('DistLock\Locks::__construct(): Argument #1 ($url) ', $error->getMessage());
        self::assertThrows(\ValueError::class, fn () => new Locks('fake://host'));
        self::assertThrows(\ValueError::class, fn () => new Locks('memory://', ttl: -1));
        self::assertThrows(\ValueError::class, fn () => (new Locks('memory://'))->for('a', 60));
    }

    public function testShowsNoPassword(): void
    {
        $locks = new Locks('redis://:hunter2@127.0.0.1:' . self::redis()->port);
        self::assertStringNotContainsString('hunter2', print_r($locks, true) . var_export($locks, true));
        self::assertThrows(\LogicException::class, fn () => serialize($locks));
    }

    public function testARenewingSymfonyStoreTakesMinHold(): void
    {
        self::assertThrows(\ValueError::class, fn () => new DistLockStore(self::redis()->url(), minHold: 60));
        $store = new DistLockStore(self::redis()->url(), renew: true, minHold: 60);
        $lock = (new LockFactory($store))->createLock($this->key);
        self::assertTrue($lock->acquire());
        $lock->release();
        self::assertFalse($lock->acquire());
    }
}
