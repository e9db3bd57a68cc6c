<?php

declare(strict_types=1);

namespace DistLock\Tests\Laravel;

use DistLock\BackendException;
use DistLock\LostException;
use DistLock\Harness\Clock;
use DistLock\Harness\Port;
use DistLock\Tests\Support\LaravelApp;
use DistLock\Tests\Support\TestCase;
use DistLock\TimeoutException;
use DistLock\UnsupportedException;
use Illuminate\Bus\UniqueLock;
use Illuminate\Cache\Repository;
use Illuminate\Contracts\Cache\LockTimeoutException;

final class LockTest extends TestCase
{
    public static function all(): iterable
    {
        return self::backendsWith('');
    }

    public static function leased(): iterable
    {
        return self::backendsWith('lease');
    }

    /** @dataProvider leased */
    public function testLockBelongsToItsOwnerNotToItsObject(string $backend): void
    {
        $cache = self::cache($backend);
        $owner = "any\0 bytes \xff";
        $this->assertTrue($cache->lock($this->key, 60, $owner)->get());
        $this->assertFalse($cache->lock($this->key, 60, $owner)->get());
        $other = $cache->lock($this->key, 60);
        $this->assertThrows(LockTimeoutException::class, fn () => $other->block(0.05));
        $this->assertFalse($other->release());
        $this->assertFalse($other->refresh());
        $this->assertFalse($cache->restoreLock($this->key, '')->release());
        $this->assertTrue($cache->restoreLock($this->key, $owner)->release());
        $this->assertTrue($other->block(1));
        $cache->lock($this->key)->forceRelease();
        $this->assertFalse($other->release());
    }

    /** @dataProvider all */
    public function testCallbackRunsOnlyUnderTheLock(string $backend): void
    {
        $cache = self::cache($backend);
        $result = $cache->lock($this->key, 60)->block(1, function () use ($cache) {
            $this->assertFalse($cache->lock($this->key)->get($this->fail(...)));
            $wait = fn () => $cache->lock($this->key)->block(0.05, $this->fail(...));
            $this->assertThrows(LockTimeoutException::class, $wait);
            return 'done';
        });
        $this->assertSame('done', $result);
        $failing = fn () => $cache->lock($this->key)->get(fn () => throw new TimeoutException('of the callback'));
        $this->assertThrows(TimeoutException::class, $failing);
        $this->assertSame(7, $cache->lock($this->key)->get(fn () => 7));
    }

    public function testBackendWithoutLeasesRefusesALockWithoutCallback(): void
    {
        $lock = self::cache('file')->lock($this->key, 60);
        $this->assertThrows(UnsupportedException::class, $lock->get(...));
        $this->assertThrows(UnsupportedException::class, fn () => $lock->block(1));
        $this->assertFalse($lock->release());
    }

    public function testUniqueJobStaysLockedAfterItsRequest(): void
    {
        [$port, $job] = [self::redis()->port, (object) ['uniqueId' => $this->key]];
        $peer = self::peer();
        $dispatch = fn () => (new UniqueLock(LaravelApp::create($port)['cache.store']))->acquire($job);
        $this->assertTrue($peer->run($dispatch));
        $peer->finish();
        $this->assertFalse((new UniqueLock(self::cache()))->acquire($job));
        [$key] = self::redis()->call('KEYS', LaravelApp::PREFIX . "laravel_unique_job:*$this->key");
        $this->assertSame(-1, self::redis()->call('TTL', $key));
    }

    public function testTimedLockExpiresAndCanBeRefreshed(): void
    {
        $first = self::cache()->lock($this->key, Clock::scaled(0.5));
        $second = self::cache()->lock($this->key, 100);
        $this->assertTrue($first->get());
        $this->assertTrue($second->block(Clock::patience()));
        $this->assertFalse($first->refresh());
        foreach ([[1000, 1000], [null, 100], [0, -1]] as [$seconds, $ttl]) {
            $this->assertTrue($second->refresh($seconds));
            $this->assertEqualsWithDelta($ttl, self::redis()->call('TTL', LaravelApp::PREFIX . $this->key), 30);
        }
    }

    public function testCallbackIsRenewed(): void
    {
        $this->assertFalse(self::cache()->lock($this->key, Clock::scaled(1))->get(function () {
            Clock::pass(Clock::scaled(1.2));
            return self::cache()->lock($this->key)->get();
        }));
    }

    public function testCallbackIsReleasedAfterAFatalError(): void
    {
        [$port, $name] = [self::redis()->port, $this->key];
        $peer = self::peer();
        $peer->begin(function () use ($port, $name) {
            ini_set('memory_limit', '32M');
            LaravelApp::create($port)['cache']->lock($name, 600)->get(fn () => str_repeat($name, 1 << 24));
        });
        $peer->finish();
        $this->assertStringContainsString('Allowed memory', $peer->output());
        $this->assertTrue(self::cache()->lock($name)->get());
    }

    public function testCallbackReportsALossButMayReleaseEarly(): void
    {
        $lock = self::cache()->lock($this->key, 60);
        $break = fn () => self::redis()->call('DEL', LaravelApp::PREFIX . $this->key);
        $this->assertSame(1, $this->assertThrows(LostException::class, fn () => $lock->get($break))->getResult());
        $this->assertSame([true, 'done'], $lock->get(fn () => [$lock->release(), 'done']));
        $this->assertSame([null, 'done'], $lock->get(fn () => [$lock->forceRelease(), 'done']));
    }

    public function testReleaseWakesAWaiter(): void
    {
        [$port, $name] = [self::redis()->port, $this->key];
        $lock = self::cache()->lock($name);
        $lock->get();
        $peer = self::peer();
        $peer->run(fn ($peer) => (bool) $peer->lock = LaravelApp::create($port)['cache']->lock($name));
        $peer->begin(fn ($peer) => $peer->lock->betweenBlockedAttemptsSleepFor(600_000)->block(600));
        $this->assertTrue($peer->staysBusy(0.2));
        $lock->release();
        $this->assertTrue($peer->result());
    }

    public function testCallbackTakesTwoRequests(): void
    {
        $cycle = fn () => self::cache()->lock($this->key, 60)->block(1, fn () => true);
        $cycle();
        $this->assertSame(2, self::countRequests($cycle));
    }

    public function testLockWithoutCallbackTakesTwoRequests(): void
    {
        $lock = self::cache()->lock($this->key, 60);
        $cycle = fn () => $this->assertTrue($lock->get() && $lock->release());
        $cycle();
        $this->assertSame(2, self::countRequests($cycle));
    }

    public function testMaxWaitersEndsABlockAtOnce(): void
    {
        foreach ([[], ['cache' => 'array', 'url' => self::redis()->url()]] as $store) {
            $changes = ['cache.stores.distlock' => ['driver' => 'distlock', 'max_waiters' => '0'] + $store];
            $cache = LaravelApp::create(self::redis()->port, $changes)['cache.store'];
            $block = fn () => $cache->lock($this->key)->block(Clock::patience(), $this->fail(...));
            $failure = $cache->lock($this->key)->get(fn () => $this->assertThrows(LockTimeoutException::class, $block));
            $this->assertStringContainsString('allows only 0 to wait', $failure->getMessage());
        }
    }

    public function testOutageIsNotBusy(): void
    {
        $lock = LaravelApp::create(Port::reserve())['cache']->lock($this->key);
        $this->assertThrows(BackendException::class, $lock->get(...));
        $this->assertThrows(BackendException::class, fn () => $lock->block(0, $this->fail(...)));
    }

    private static function cache(?string $backend = null): Repository
    {
        $store = $backend === null ? [] : ['cache' => 'array', 'url' => self::backend($backend)->url()];
        $store += $backend === null ? [] : self::optionsOf($backend);
        $changes = ['cache.stores.distlock' => ['driver' => 'distlock'] + $store];
        return LaravelApp::create(self::redis()->port, $changes)['cache.store'];
    }
}
