<?php

declare(strict_types=1);

namespace DistLock\Tests\Laravel;

use DistLock\Laravel\DistLockLock;
use DistLock\Laravel\DistLockStore;
use DistLock\Support\LockSource;
use DistLock\Harness\Port;
use DistLock\Harness\TempDir;
use DistLock\Tests\Support\LaravelApp;
use DistLock\Tests\Support\TestCase;
use Illuminate\Cache\ArrayStore;
use Illuminate\Cache\Console\PruneStaleTagsCommand;
use Illuminate\Cache\RateLimiter;
use Illuminate\Cache\RedisStore;
use Illuminate\Cache\Repository;
use Illuminate\Database\DatabaseServiceProvider;
use Illuminate\Filesystem\Filesystem;
use Illuminate\Foundation\Application;
use Illuminate\Http\Exceptions\ThrottleRequestsException;
use Illuminate\Http\Request;
use Illuminate\Routing\Middleware\ThrottleRequests;
use Illuminate\Session\SessionManager;
use Symfony\Component\Console\Input\ArrayInput;
use Symfony\Component\Console\Output\NullOutput;

/** Everything but locks is as on the wrapped store. */
final class WrappedStoreTest extends TestCase
{
    public static function kinds(): iterable
    {
        $kinds = ['redis', 'array', 'file', 'database', 'memcached', 'null'];
        foreach (class_exists(\Illuminate\Cache\FailoverStore::class) ? [...$kinds, 'failover'] : $kinds as $kind) {
            yield $kind => [$kind];
        }
    }

    public static function serializers(): iterable
    {
        yield 'none' => [\Redis::SERIALIZER_NONE];
        yield 'PHP' => [\Redis::SERIALIZER_PHP];
        yield 'igbinary' => [\Redis::SERIALIZER_IGBINARY];
    }

    /** @dataProvider kinds */
    public function testResultsAndEventsAreTheSame(string $kind): void
    {
        $seen = [];
        foreach ([$kind, 'distlock'] as $name) {
            $app = self::app($kind);
            $app['cache']->store($name)->flush();
            $log = [];
            $app['events']->listen('Illuminate\Cache\Events\*', function (string $class, array $events) use (&$log) {
                // A tag's ID is random.
                $log[] = $class . preg_replace('/[0-9a-f]{20,}/', 'ID', json_encode($events[0]));
            });
            $seen[] = [self::exercise($app['cache']->store($name)), $log];
        }
        $this->assertNotEmpty($seen[0][1]);
        $this->assertSame($seen[0], $seen[1]);
    }

    public function testEventsThatAreOffStayOff(): void
    {
        $app = self::app('array', ['cache.stores.array.events' => false]);
        $dispatcherOf = fn (string $name) => $app['cache']->store($name)->getEventDispatcher();
        $this->assertSame($dispatcherOf('array'), $dispatcherOf('distlock'));
        $app = self::app('array', ['cache.stores.distlock.events' => false]);
        $this->assertNull($app['cache']->getEventDispatcher());
        $this->assertNotNull($app['cache']->store('array')->getEventDispatcher());
    }

    /** @dataProvider serializers */
    public function testThrottleMiddlewareLimits(int $serializer): void
    {
        $statuses = [];
        foreach (['redis', 'distlock'] as $name) {
            $changes = ['cache.default' => $name, 'database.redis.options.serializer' => $serializer];
            $router = LaravelApp::create(self::redis()->port, $changes)['router'];
            $router->get('/', fn () => 'ok')->middleware(ThrottleRequests::class . ":3,1,$name-$this->key");
            foreach (range(1, 5) as $_) {
                try {
                    $statuses[$name][] = $router->dispatch(Request::create('/'))->getStatusCode();
                } catch (ThrottleRequestsException $refusal) {
                    $statuses[$name][] = $refusal->getStatusCode();
                }
            }
        }
        $this->assertSame($statuses['redis'], $statuses['distlock']);
        // Before Laravel 11, its own store cannot count under a serializer.
        if (!$serializer || method_exists(RateLimiter::class, 'withoutSerializationOrCompression')) {
            $this->assertSame([200, 200, 200, 429, 429], $statuses['distlock']);
        }
    }

    public function testRedisStoreStaysARedisStore(): void
    {
        $cache = LaravelApp::create(self::redis()->port)['cache'];
        [$ours, $theirs] = [$cache->getStore(), $cache->store('redis')->getStore()];
        $this->assertInstanceOf(RedisStore::class, $ours);
        $this->assertSame($theirs->connection(), $ours->connection());
        $this->assertSame($theirs->lockConnection(), $ours->lockConnection());
        foreach (get_class_methods(RedisStore::class) as $method) {
            $this->assertSame($ours::class, (new \ReflectionMethod($ours, $method))->class, "$method is not passed on");
        }
        if (class_exists(PruneStaleTagsCommand::class)) {
            $this->assertPrunes(self::app('redis'));
        }
        if (class_exists(\Illuminate\Cache\FailoverStore::class)) {
            $this->assertPrunes(self::app('failover'));
            $outer = ['driver' => 'failover', 'stores' => ['distlock']];
            $this->assertPrunes(self::app('redis', ['cache.default' => 'outer', 'cache.stores.outer' => $outer]));
        }
    }

    public function testOverridesOfARedisSubclassStayInForce(): void
    {
        $app = self::app('mine', ['cache.stores.mine.driver' => 'mine']);
        $app['cache']->extend('mine', fn ($app) => new Repository(new class ($app['redis']) extends RedisStore {
            public function get($key)
            {
                return "own $key";
            }
        }));
        $this->assertSame('own a', $app['cache']->get('a'));
        $this->assertInstanceOf(DistLockLock::class, $app['cache']->lock('a'));
    }

    public function testSessionsUseTheirOwnConnection(): void
    {
        $app = self::app('redis', ['session' => [
            'driver' => 'redis', 'store' => 'distlock', 'connection' => 'default',
            'lifetime' => 5, 'cookie' => 'c', 'encrypt' => false,
        ]]);
        $app['cache']->put($this->key, 'cached', 60);
        $session = (new SessionManager($app))->driver();
        $session->save();
        $this->assertSame(1, self::redis()->call('EXISTS', LaravelApp::PREFIX . $session->getId()));
        $this->assertSame('cached', $app['cache']->get($this->key));
    }

    public function testCacheWorksWhileTheLockServerIsDown(): void
    {
        $cache = LaravelApp::create(self::redis()->port, [
            'database.redis.default' => ['host' => '127.0.0.1', 'port' => Port::reserve(), 'prefix' => 'own:'],
        ])['cache'];
        $this->assertTrue($cache->put($this->key, 'value', 60));
    }

    public function testFlushesLocksOnlyWhereTheyAre(): void
    {
        foreach (['array', 'redis'] as $kind) {
            $this->assertThrows(\BadMethodCallException::class, fn () => self::app($kind)['cache']->flushLocks());
        }
        if (method_exists(RedisStore::class, 'flushLocks')) {
            $cache = LaravelApp::create(self::redis()->port)['cache'];
            $this->assertTrue($cache->lock($this->key)->get());
            $this->assertTrue($cache->flushLocks());
            $this->assertTrue($cache->lock($this->key)->get());
        }
    }

    public function testStoreCanBeBuiltByHand(): void
    {
        $store = new DistLockStore(new ArrayStore(), new LockSource(self::redis()->url()), 'app:');
        $this->assertSame([true, false], [$store->add('a', 1, 60), $store->add('a', 2, 60)]);
        $this->assertTrue($store->lock($this->key, 60, 'me')->get());
        $this->assertSame('me', self::redis()->get("app:$this->key"));
    }

    private static function exercise(Repository $cache): array
    {
        $results = [
            $cache->add('a', 1, 60), $cache->add('a', 2, 60), $cache->increment('a', 4), $cache->decrement('a'),
            $cache->putMany(['b' => [1], 'c' => 'x'], 60), $cache->many(['a', 'b', 'missing']), $cache->pull('c'),
            $cache->remember('d', 60, fn () => 'built'), $cache->forever('e', 1.5), $cache->forget('e'),
            (string) $cache->getPrefix(), $cache->supportsTags(), $cache->getDefaultCacheTime(),
        ];
        if ($cache->supportsTags()) {
            $tagged = $cache->tags('red', 'big');
            array_push($results, $tagged->put('f', 'y', 60), $tagged->get('f'), $tagged->flush(), $tagged->get('f'));
        }
        return [...$results, $cache->clear(), $cache->get('a')];
    }

    private function assertPrunes(Application $app): void
    {
        $connection = $app['redis']->connection('cache');
        $connection->zadd("shop_cache:tag:$this->key:entries", 1, 'stale');
        $command = new PruneStaleTagsCommand();
        $command->setLaravel($app);
        $this->assertSame(0, $command->run(new ArrayInput([]), new NullOutput()));
        $this->assertSame(0, $connection->zcard("shop_cache:tag:$this->key:entries"));
    }

    private static function app(string $wrapped, array $changes = []): Application
    {
        $app = LaravelApp::create(self::redis()->port, [
            'cache.stores.distlock' => ['driver' => 'distlock', 'cache' => $wrapped, 'url' => self::redis()->url()],
            'cache.stores.file' => ['driver' => 'file', 'path' => TempDir::create()],
            'cache.stores.null' => ['driver' => 'null'],
            'cache.stores.failover' => ['driver' => 'failover', 'stores' => ['redis', 'array']],
            'cache.stores.database' => ['driver' => 'database', 'table' => 'cache'],
            'cache.stores.memcached' => ['driver' => 'memcached', 'servers' => [
                ['host' => '127.0.0.1', 'port' => self::backend('memcached')->stores[0]->port, 'weight' => 1],
            ]],
            'database.default' => 'sqlite',
            'database.connections.sqlite' => ['driver' => 'sqlite', 'database' => ':memory:'],
            ...$changes,
        ]);
        $app->instance('files', new Filesystem());
        $app->instance('env', 'testing');
        if ($wrapped === 'database') {
            $app->register(DatabaseServiceProvider::class);
            $app['db']->statement('CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT, expiration INTEGER)');
        }
        return $app;
    }
}
