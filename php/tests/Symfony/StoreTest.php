<?php

declare(strict_types=1);

namespace DistLock\Tests\Symfony;

use DistLock\BackendException;
use DistLock\Symfony\DistLockStore;
use DistLock\Harness\Clock;
use DistLock\Harness\Php;
use DistLock\Harness\Port;
use DistLock\Tests\Support\TestCase;
use Symfony\Component\Lock\Exception\LockAcquiringException;
use Symfony\Component\Lock\Exception\LockConflictedException;
use Symfony\Component\Lock\Exception\UnserializableKeyException;
use Symfony\Component\Lock\Key;
use Symfony\Component\Lock\Lock;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\Store\RedisStore;

final class StoreTest extends TestCase
{
    public static function all(): iterable
    {
        return self::backendsWith('');
    }

    public static function leased(): iterable
    {
        return self::backendsWith('lease');
    }

    public static function unleased(): iterable
    {
        return self::backendsWith('!lease');
    }

    /** @dataProvider all */
    public function testAcquiresUncountedAndExcludes(string $backend): void
    {
        $factory = self::factory($backend, wait: 0.05);
        [$first, $second] = [$factory->createLock($this->key), $factory->createLock($this->key)];
        $this->assertTrue($first->acquire());
        $this->assertTrue($first->acquire(true));
        $this->assertFalse($second->acquire());
        $this->assertThrows(LockConflictedException::class, fn () => $second->acquire(true));
        $this->assertFalse($second->isAcquired());
        $second->release();
        $first->refresh();
        $this->assertTrue($first->isAcquired());
        $first->release();
        $this->assertTrue($second->acquire());
        unset($second);
        $this->assertFalse($this->plainLock($backend, prefix: '')->isLocked());
    }

    /** @dataProvider all */
    public function testSharesOrFallsBackToExclusive(string $backend): void
    {
        $factory = self::factory($backend);
        [$first, $second] = [$factory->createLock($this->key), $factory->createLock($this->key)];
        $hasReaders = self::backend($backend)->has('readers');
        $this->assertTrue($first->acquireRead(true));
        $this->assertFalse($second->acquire());
        $this->assertSame($hasReaders, $second->acquireRead());
        $this->assertSame(!$hasReaders, $first->acquire());
        $this->assertTrue($first->isAcquired());
        $second->release();
        $this->assertTrue($first->acquire());
        $this->assertFalse($second->acquireRead());
        $this->assertTrue($first->acquireRead());
        $this->assertSame($hasReaders, $second->acquireRead());
    }

    /** @dataProvider leased */
    public function testSerializedKeyOutlivesItsProcess(string $backend): void
    {
        [$url, $options, $name] = [self::backend($backend)->url(), self::optionsOf($backend), $this->key];
        $peer = self::peer();
        $serialized = $peer->run(function () use ($url, $options, $name) {
            (new Lock($key = new Key($name), new DistLockStore($url, ...$options), 120, false))->acquire(true);
            return serialize($key);
        });
        $peer->finish();
        $this->assertFalse(self::factory($backend)->createLock($name)->acquire());
        $lock = self::factory($backend)->createLockFromKey(unserialize($serialized));
        $this->assertTrue($lock->isAcquired());
        $lock->refresh(600);
        $this->assertGreaterThan(500, $this->plainLock($backend, prefix: '')->holder()->remaining);
        $lock->release();
        $this->assertFalse($this->plainLock($backend, prefix: '')->isLocked());
    }

    /** @dataProvider unleased */
    public function testWithoutLeasesAHoldOutlastsItsObjectsButCannotTravel(string $backend): void
    {
        [$key, $scope] = [new Key($this->key), new \DistLock\Scope()];
        $this->assertTrue(self::factory($backend)->createLockFromKey($key, 300, false)->acquire());
        $this->assertThrows(UnserializableKeyException::class, fn () => serialize($key));
        unset($key);
        $this->assertTrue($this->plainLock($backend, prefix: '')->isLocked());
        $this->assertSame(1, $scope->close());
    }

    public function testLeaseIsTheTtlOfTheLock(): void
    {
        foreach ([[null, 300], [300.0, 300], [100.0, 100], [1000.0, 1000]] as [$ttl, $seconds]) {
            $lock = self::factory('redis')->createLock($this->key, $ttl);
            $lock->acquire();
            $this->assertEqualsWithDelta($seconds, self::redis()->call('TTL', $this->key), 30);
            $this->assertEqualsWithDelta($seconds, $lock->getRemainingLifetime(), 30);
            $lock->release();
        }
    }

    public function testExpiredLockIsNotRenewedAndLeavesItsSuccessorAlone(): void
    {
        $late = self::factory('redis')->createLock($this->key);
        $late->acquire();
        $late->refresh(Clock::scaled(0.5));
        $successor = self::factory('redis')->createLock($this->key);
        $this->assertTrue($successor->acquire(true));
        $this->assertThrows(LockConflictedException::class, fn () => $late->refresh());
        $late->release();
        $this->assertTrue($successor->isAcquired());
    }

    public function testRefreshNoticesALoss(): void
    {
        $lock = self::factory('redis')->createLock($this->key);
        $lock->acquire();
        self::redis()->call('DEL', $this->key);
        $this->assertThrows(LockConflictedException::class, fn () => $lock->refresh());
        $this->assertTrue($lock->acquire());
    }

    public function testReleaseWakesAWaiter(): void
    {
        [$url, $name] = [self::redis()->url(), $this->key];
        $lock = self::factory('redis')->createLock($name);
        $lock->acquire();
        $peer = self::peer();
        $peer->begin(fn () => (new Lock(new Key($name), new DistLockStore($url, retryInterval: 600)))->acquire(true));
        $this->assertTrue($peer->staysBusy(0.2));
        $lock->release();
        $this->assertTrue($peer->result());
    }

    public function testForkedChildLeavesTheLockAlone(): void
    {
        [$url, $name] = [self::redis()->url(), $this->key];
        $this->assertTrue(self::peer()->run(function () use ($url, $name) {
            $lock = (new LockFactory(new DistLockStore($url)))->createLock($name);
            $lock->acquire();
            pcntl_waitpid(pcntl_fork() ?: exit, $status);
            return $lock->isAcquired();
        }));
    }

    public function testLockThatLivesToTheEndOfTheRequestIsReleased(): void
    {
        [$url, $name, $bootstrap] = [self::redis()->url(), $this->key, dirname(__DIR__) . '/bootstrap.php'];
        $this->assertSame([0, '1'], Php::run(function () use ($url, $name, $bootstrap) {
            require $bootstrap;
            // Like a service in a container, it is destroyed after the store's own objects.
            $store = new DistLockStore($url);
            $GLOBALS['one'] = $GLOBALS['other'] = (new LockFactory($store))->createLock($name);
            echo $GLOBALS['one']->acquire();
        }));
        $this->assertFalse($this->plainLock(prefix: '')->isLocked());
    }

    public function testRenewOptionOutlastsTheTtlAndEndsWithAFatalError(): void
    {
        [$url, $name, $ttl] = [self::redis()->url(), $this->key, Clock::scaled(1.0)];
        $peer = self::peer();
        $this->assertTrue($peer->run(function ($peer) use ($url, $name, $ttl) {
            $peer->short = new Lock(new Key("$name-short"), new DistLockStore($url, null, $ttl, true), 0.01);
            $peer->long = new Lock(new Key($name), new DistLockStore($url, renew: true), 300);
            $peer->short->acquire() && $peer->long->acquire();
            Clock::pass(1.2 * $ttl);
            return $peer->short->isAcquired() && !$peer->short->isExpired();
        }));
        $peer->begin(fn () => str_repeat('x', ini_set('memory_limit', '32M') ? 1 << 26 : 0));
        $peer->finish();
        $this->assertStringContainsString('Allowed memory', $peer->output());
        $this->assertFalse($this->plainLock(prefix: '')->isLocked());
    }

    public function testExcludesSymfonysOwnRedisStore(): void
    {
        $client = new \Redis();
        $client->connect('127.0.0.1', self::redis()->port);
        $client->setOption(\Redis::OPT_PREFIX, 'app:');
        $old = (new LockFactory(new RedisStore($client)))->createLock($this->key);
        $new = self::factory('redis', prefix: 'app:')->createLock($this->key);
        foreach ([[$old, $new], [$new, $old]] as [$holder, $other]) {
            foreach (['acquire', 'acquireRead'] as $method) {
                $this->assertTrue($holder->$method());
                $this->assertFalse($other->acquire());
                $this->assertFalse($other->acquireRead());
                $other->release();
                $this->assertTrue($holder->isAcquired());
                $holder->release();
            }
        }
    }

    public function testReleaseAfterACheckIsOneRequest(): void
    {
        $lock = self::factory('redis')->createLock($this->key);
        $lock->acquire() && $lock->release();
        $lock->acquire() && $lock->isAcquired();
        $this->assertSame(1, self::countRequests($lock->release(...)));
    }

    public function testCycleTakesTwoRequestsOrThreeWithAnotherTtl(): void
    {
        foreach ([300 => 2, 60 => 3] as $ttl => $requests) {
            $lock = self::factory('redis')->createLock($this->key, $ttl);
            $cycle = fn () => $lock->acquire() && $lock->release();
            // The first loads the scripts, and a stalled one refreshes once more.
            $this->assertSame($requests, min(array_map(fn () => self::countRequests($cycle), range(1, 5))));
        }
    }

    public function testMaxWaitersEndsABlockingAcquireAtOnce(): void
    {
        $factory = self::factory('redis', wait: Clock::patience(), maxWaiters: 0);
        [$holder, $late] = [$factory->createLock($this->key), $factory->createLock($this->key)];
        $this->assertTrue($holder->acquire(true));
        $shed = \DistLock\stats()['backends']['redis']['shed'];
        $this->assertThrows(LockConflictedException::class, fn () => $late->acquire(true));
        $this->assertSame($shed + 1, \DistLock\stats()['backends']['redis']['shed']);
    }

    public function testOutageIsNoConflict(): void
    {
        $lock = (new LockFactory(new DistLockStore('redis://127.0.0.1:' . Port::reserve())))->createLock($this->key);
        $failure = $this->assertThrows(LockAcquiringException::class, $lock->acquire(...));
        $this->assertInstanceOf(BackendException::class, $failure->getPrevious());
    }

    public function testRefusesBadSettingsAndHidesThePassword(): void
    {
        $url = 'redis://:hunter2@' . self::redis()->address();
        $this->assertThrows(\ValueError::class, fn () => new DistLockStore('ftp://x'));
        $this->assertThrows(\ValueError::class, fn () => new DistLockStore($url, wait: NAN));
        $this->assertThrows(\ValueError::class, fn () => new DistLockStore($url, permits: 2));
        $this->assertStringNotContainsString('hunter2', print_r(new DistLockStore($url), true));
        $this->assertThrows(\LogicException::class, fn () => serialize(new DistLockStore($url)));
    }

    private static function factory(string $backend, mixed ...$options): LockFactory
    {
        $options += self::optionsOf($backend);
        return new LockFactory(new DistLockStore(self::dsn($backend), ...$options));
    }

    private static function dsn(string $backend): string|array
    {
        $url = self::backend($backend)->url();
        return in_array($backend, ['mysql', 'postgres'], true) ? str_replace('://', '+advisory://', $url) : $url;
    }
}
