<?php

declare(strict_types=1);

namespace DistLock\Tests\Symfony;

use DistLock\Harness\Backend;
use DistLock\Harness\TempDir;
use DistLock\Symfony\Bundle\Services;
use DistLock\Symfony\DistLockStore;
use DistLock\Tests\Support\TestCase;
use Symfony\Component\Lock\Exception\LockConflictedException;
use Symfony\Component\Lock\Exception\LockExpiredException;
use Symfony\Component\Lock\Key;
use Symfony\Component\Lock\Lock;
use Symfony\Component\Lock\Store\CombinedStore;
use Symfony\Component\Lock\Strategy\UnanimousStrategy;

/** With nothing configured, the store does what Symfony's own do. */
final class DefaultsTest extends TestCase
{
    public static function leased(): iterable
    {
        return self::backendsWith('lease');
    }

    /** @dataProvider leased */
    public function testAnExpiredKeyIsNotSaved(string $backend): void
    {
        $store = new DistLockStore(self::backend($backend)->url(), ...self::optionsOf($backend));
        foreach (['save', 'saveRead', 'waitAndSave', 'waitAndSaveRead'] as $method) {
            [$expired, $fresh] = [new Key($this->key), new Key($this->key)];
            $expired->reduceLifetime(0);
            self::assertThrows(LockExpiredException::class, fn () => $store->$method($expired));
            self::assertFalse($store->exists($expired));
            $store->save($fresh);
            $store->delete($fresh);
        }
    }

    /**
     * @testWith ["mysql"]
     *           ["postgres"]
     */
    public function testASqlDsnMeansATableUnlessItSaysAdvisory(string $name): void
    {
        $backend = Backend::start($name);
        $advisory = str_replace('://', '+advisory://', $backend->url());
        $where = fn () => [
            $backend->lock($this->key, table: 'distlock_locks')->isLocked(),
            $backend->lock($this->key)->isLocked(),
        ];
        foreach ([[$backend->url(), true], [$backend->urls, true], [$advisory, false]] as [$dsn, $isRow]) {
            foreach ([new DistLockStore($dsn), Services::store($dsn, [], false, null, false)] as $store) {
                self::assertTrue(($lock = new Lock(new Key($this->key), $store))->acquire());
                self::assertSame([$isRow, !$isRow], $where());
                self::assertTrue(Services::locks($dsn, [], false)->for($this->key)->isLocked());
                $lock->release();
            }
        }
    }

    /** PHPUnit's iniSet() would leave an empty prefix, which is not the same as none given. */
    protected function tearDown(): void
    {
        ini_restore('distlock.prefix');
    }

    public function testOnlyAPrefixThatIsSetChangesSymfonysName(): void
    {
        foreach (['', 'shop:'] as $prefix) {
            $prefix === '' || ini_set('distlock.prefix', $prefix);
            self::assertTrue(($lock = new Lock(new Key($this->key), $this->store()))->acquire());
            self::assertSame([$prefix . $this->key], self::redis()->call('KEYS', "*$this->key"));
            self::assertTrue(Services::locks(self::redis()->url(), [], false)->for($this->key)->isLocked());
            $lock->release();
        }
    }

    /**
     * @testWith [false]
     *           [true]
     */
    public function testReleasingALostLockSucceeds(bool $renew): void
    {
        $this->iniSet('error_log', $log = TempDir::create() . '/log');
        touch($log);
        self::assertTrue(($lock = new Lock(new Key($this->key), $this->store(renew: $renew), 300))->acquire());
        self::redis()->call('DEL', $this->key);
        $lock->release();
        self::assertSame($renew, str_contains(file_get_contents($log), 'lost'));
        self::assertTrue($lock->acquire());
    }

    public function testABlockingAcquireHasTheWaitOfTheIniSettings(): void
    {
        $holder = self::backend('redis')->remoteLock($this->key, prefix: '');
        $holder->lock();
        $this->iniSet('distlock.max_wait', '0.01');
        $lock = new Lock(new Key($this->key), $this->store());
        $conflict = self::assertThrows(LockConflictedException::class, fn () => $lock->acquire(true));
        self::assertStringNotContainsString(self::redis()->get($this->key), (string) $conflict);
        self::redis()->call('PEXPIRE', $this->key, '100');
        self::assertTrue((new Lock(new Key($this->key), $this->store(wait: INF)))->acquire(true));
        $holder->isHeld();
        $holder->unlock();
    }

    public function testAKeyOfACombinedStoreTravelsWithEveryServersHold(): void
    {
        $urls = self::backend('redlock')->urls;
        $combined = fn () => new CombinedStore(
            array_map(fn (string $url) => new DistLockStore($url), $urls),
            new UnanimousStrategy(),
        );
        $isLocked = fn (string $url) => \DistLock\Lock::for($this->key, $url, prefix: '')->isLocked();
        self::assertTrue((new Lock($key = new Key($this->key), $combined(), 60, false))->acquire());
        $receive = fn () => new Lock(unserialize(serialize($key)), $combined(), 60, false);
        self::assertTrue($receive()->isAcquired());
        $receive()->release();
        self::assertSame([], array_filter($urls, $isLocked));
    }

    public function testTheFakeIsRefusedOutsideTests(): void
    {
        $refusal = self::assertThrows(\LogicException::class, fn () => Services::locks('fake://', [], false));
        self::assertStringContainsString('framework.test', $refusal->getMessage());
    }

    private function store(mixed ...$options): DistLockStore
    {
        return new DistLockStore(self::redis()->url(), ...$options);
    }
}
