<?php

declare(strict_types=1);

namespace DistLock\Tests\Laravel;

use DistLock\Tests\Support\LaravelApp;
use DistLock\Tests\Support\TestCase;
use Illuminate\Cache\CacheManager;
use Illuminate\Cache\RedisLock;
use Illuminate\Cache\Repository;
use Illuminate\Console\CacheCommandMutex;
use Illuminate\Console\Command;
use Illuminate\Console\Scheduling\CacheEventMutex;
use Illuminate\Console\Scheduling\CacheSchedulingMutex;
use Illuminate\Console\Scheduling\Event;
use Illuminate\Container\Container;
use Illuminate\Http\Request;
use Illuminate\Queue\Middleware\WithoutOverlapping;
use Illuminate\Session\Middleware\StartSession;
use Illuminate\Session\SessionServiceProvider;

/** Each case runs on Laravel's own Redis store and on ours, and must give the same results. */
final class SameAsRedisLockTest extends TestCase
{
    public static function texts(): iterable
    {
        yield 'empty' => [''];
        yield '1,025 bytes' => [str_repeat('n', 1025)];
        yield '5,000 bytes' => [str_repeat('n', 5000)];
        yield 'our marker' => ['a~distlock~queue'];
        yield 'binary' => ["\0\r\n {a} \xff"];
    }

    public static function seconds(): iterable
    {
        foreach ([-1, 0, '60', 40 * 86400, 999_999_999] as $seconds) {
            yield "$seconds" => [$seconds];
        }
    }

    /** @dataProvider texts */
    public function testOddName(string $name): void
    {
        $case = fn (Repository $cache) => [
            ($lock = $cache->lock($name, 60))->get(),
            $cache->lock($name, 60)->get(),
            $cache->lock("$name.", 60)->get(fn () => 'another lock'),
            $cache->restoreLock($name, $lock->owner())->release(),
            $cache->lock($name, 60)->block(1, fn () => 'ran'),
        ];
        $this->assertAlike($case);
        $this->assertAlike($case, ['cache.prefix' => '', 'database.redis.options' => []]);
    }

    /** @dataProvider texts */
    public function testOddOwner(string $owner): void
    {
        $this->assertAlike(fn (Repository $cache, string $name) => [
            ($lock = $cache->lock($name, 60, $owner))->get(),
            $lock->owner(),
            $cache->restoreLock($name, "$owner.")->release(),
            !method_exists(RedisLock::class, 'isOwnedBy') || $lock->isOwnedBy($owner),
            $cache->restoreLock($name, $owner)->release(),
            $cache->lock($name, 60, $owner)->get(fn () => 'ran'),
        ]);
    }

    public function testNamesUpTo2048BytesKeepLaravelsKey(): void
    {
        $cache = LaravelApp::create(self::redis()->port)['cache'];
        foreach (['', str_pad($this->key, 2048 - strlen(LaravelApp::PREFIX))] as $name) {
            $this->assertTrue(($lock = $cache->lock($name, 60))->get());
            $this->assertFalse($cache->store('redis')->lock($name, 60)->get());
            $this->assertTrue($lock->release());
        }
    }

    public function testStoredFormOfOtherNames(): void
    {
        LaravelApp::create(self::redis()->port)['cache']->lock('~distlock~', 60, '')->get();
        $key = LaravelApp::PREFIX . '-distlock-#sha256:' . hash('sha256', LaravelApp::PREFIX . '~distlock~');
        $this->assertSame('#sha256:' . hash('sha256', ''), self::redis()->get($key));
    }

    /** @dataProvider seconds */
    public function testOddSeconds(int|string $seconds): void
    {
        $this->assertAlike(fn (Repository $cache, string $name) => [
            ($lock = $cache->lock($name, $seconds))->get(),
            // In days, up to the ten years that we store.
            (int) round(min(self::redis()->call('TTL', LaravelApp::PREFIX . $name) / 86400, 3650)),
            self::redis()->call('TTL', LaravelApp::PREFIX . $name) === -1,
            !method_exists(RedisLock::class, 'refresh') || $lock->refresh(999_999_999),
            $lock->release(),
            $lock->betweenBlockedAttemptsSleepFor(PHP_INT_MAX)->block(PHP_INT_MAX, fn () => 'ran'),
        ]);
    }

    public function testSecondsBeyondWhatABackendStores(): void
    {
        $store = ['driver' => 'distlock', 'url' => self::backend('memcached')->url()];
        $cache = LaravelApp::create(self::redis()->port, ['cache.stores.distlock' => $store])['cache'];
        $this->assertTrue($cache->lock($this->key, 40 * 86400)->get());
        $this->assertFalse($cache->lock($this->key, 40 * 86400)->get());
        $this->assertSame('ran', $cache->lock("$this->key.", 0.0005)->get(fn () => 'ran'));
    }

    public function testReleaseFromInsideTheCallback(): void
    {
        $this->assertAlike(fn (Repository $cache, string $name) => [
            $cache->lock($name, 60, 'me')->get(fn () => [
                $cache->restoreLock($name, 'other')->release(),
                $cache->restoreLock($name, 'me')->release(),
                $cache->restoreLock($name, 'me')->release(),
                $cache->lock($name, 60, 'next')->get(),
            ]),
            $cache->restoreLock($name, 'next')->release(),
            $cache->lock($name, 60)->block(1, fn () => [$cache->lock($name)->forceRelease()]),
            ($lock = $cache->lock($name, 60))->get(fn () => [$lock->release(), $lock->get()]),
            $lock->get(fn () => [$lock->release(), $lock->get(fn () => 'inner')]),
            $cache->lock($name, 60)->get(),
        ]);
    }

    public function testReleaseByOwnerInsideTheCallbackNeedsNoLease(): void
    {
        $store = ['driver' => 'distlock', 'url' => self::backend('file')->url()];
        $cache = LaravelApp::create(self::redis()->port, ['cache.stores.distlock' => $store])['cache'];
        $release = fn () => $cache->restoreLock($this->key, 'me')->release();
        $this->assertTrue($cache->lock($this->key, 60, 'me')->get($release));
        $this->assertNull($cache->lock($this->key)->get(fn () => $cache->lock($this->key)->forceRelease()));
    }

    public function testFrameworksOwnUsesOfLocks(): void
    {
        $this->assertAlike(function (Repository $cache, string $name, CacheManager $manager) {
            $event = (new Event($mutex = new CacheEventMutex($manager), $name))->withoutOverlapping();
            [$once, $now] = [new CacheSchedulingMutex($manager), new \DateTimeImmutable()];
            $overlap = (new WithoutOverlapping($name))->dontRelease();
            $runs = new \ArrayObject();
            $overlap->handle($runs, function () use ($overlap, $runs) {
                $runs[] = 'outer';
                $overlap->handle($runs, fn () => $runs[] = 'inner');
            });
            $overlap->handle($runs, fn () => $runs[] = 'later');
            $results = [
                $mutex->create($event), $mutex->exists($event), $mutex->create($event), $mutex->forget($event),
                $mutex->exists($event), $once->create($event, $now), $once->create($event, $now), [...$runs],
            ];
            if (class_exists(CacheCommandMutex::class)) {
                [$isolation, $command] = [new CacheCommandMutex($manager), (new Command())->setName($name)];
                array_push($results, $isolation->create($command), $isolation->create($command));
                array_push($results, $isolation->forget($command), $isolation->create($command));
            }
            if (method_exists($cache, 'funnel')) {
                $enter = fn ($work) => $cache->funnel($name)->limit(2)->block(0)->then($work, fn () => 'full');
                $results[] = $enter(fn () => $enter(fn () => $enter(fn () => 'third')));
                $results[] = $cache->withoutOverlapping($name, fn () => $cache->lock($name)->isLocked());
                $results[] = $manager->memo()->lock($name)->get(fn () => $cache->lock($name)->get());
            }
            return $results;
        });
    }

    public function testRouteBlocksItsSession(): void
    {
        $this->assertAlike(function (Repository $cache) {
            $app = Container::getInstance();
            $app['config']['session'] = [
                'driver' => 'array', 'lifetime' => 5, 'cookie' => 'id', 'encrypt' => false, 'lottery' => [0, 1],
                'expire_on_close' => false, 'path' => '/', 'domain' => null, 'secure' => false,
            ];
            $app->register(SessionServiceProvider::class);
            $isFree = fn () => $cache->lock('session:' . $app['session']->getId())->get(fn () => true);
            $app['router']->get('/', fn () => json_encode($isFree()))->middleware(StartSession::class)->block(60, 1);
            $this->assertSame('false', $app['router']->dispatch(Request::create('/'))->getContent());
            return $isFree();
        });
    }

    public function testFollowsChangesToTheStoreAndItsConnection(): void
    {
        $this->assertAlike(function (Repository $cache, string $name) {
            $cache->lockConnection()->client()->setOption(\Redis::OPT_PREFIX, 'tenant:');
            $cache->setPrefix('');
            $results = [($lock = $cache->lock($name, 60))->get(), self::redis()->call('EXISTS', "tenant:$name")];
            $results[] = $lock->getConnectionName();
            $cache->setLockConnection('cache');
            $results[] = ($lock = $cache->lock($name, 60))->get();
            return [...$results, $cache->connection()->exists($name), $lock->getConnectionName()];
        });
    }

    public function testStaysWithTheConnectionAndNotWithItsConfiguration(): void
    {
        $this->assertAlike(function (Repository $cache, string $name, CacheManager $manager) {
            $manager->forgetDriver($manager->getDefaultDriver());
            Container::getInstance()['config']['database.redis.default.database'] = 4;
            $isBeside = fn () => $manager->lock($name, 60)->get()
                && !$manager->store('redis')->lock($name, 60)->get();
            $results = [$isBeside()];
            $manager->lockConnection()->select(5);
            return [...$results, $isBeside()];
        });
    }

    private function assertAlike(\Closure $case, array $changes = []): void
    {
        $results = [];
        foreach (['redis', 'distlock'] as $store) {
            $cache = LaravelApp::create(self::redis()->port, ['cache.default' => $store] + $changes)['cache'];
            $results[] = $case($cache->store(), "$this->key-$store", $cache);
        }
        $this->assertSame(...$results);
    }
}
