<?php

declare(strict_types=1);

namespace DistLock\Tests\Laravel;

use DistLock\Laravel\DistLockLock;
use DistLock\Harness\CertificateAuthority;
use DistLock\Harness\RedisServer;
use DistLock\Harness\TempDir;
use DistLock\Harness\TlsServer;
use DistLock\Tests\Support\LaravelApp;
use DistLock\Tests\Support\TestCase;
use Illuminate\Cache\CacheManager;
use Illuminate\Console\Scheduling\CacheEventMutex;
use Illuminate\Console\Scheduling\Event;
use Illuminate\Filesystem\Filesystem;

final class StoreTest extends TestCase
{
    public static function settings(): iterable
    {
        yield 'a new application' => [fn () => []];
        yield 'no lock_connection' => [fn () => ['cache.stores.redis.lock_connection' => null]];
        yield 'no prefixes' => [fn () => ['cache.prefix' => '', 'database.redis.options' => []]];
        yield 'prefix of the store' => [fn () => ['cache.stores.redis.prefix' => 'mine']];
        yield 'prefix of the connection' => [fn () => ['database.redis.default.prefix' => 'mine:']];
        yield 'prefix in its options' => [fn () => ['database.redis.default.options.prefix' => 'mine:']];
        yield 'REDIS_URL' => [fn ($redis) => ['database.redis.default' => ['url' => "{$redis->url()}/3"]]];
        yield 'host with a scheme' => [fn () => ['database.redis.default.host' => 'tcp://127.0.0.1']];
        yield 'socket' => [fn ($redis) => [
            'database.redis.default' => ['host' => $redis->socket(), 'port' => 0, 'database' => 2],
        ]];
        yield 'our own URL' => [fn ($redis) => [
            'cache.stores.distlock' => ['driver' => 'distlock', 'url' => $redis->url()],
        ]];
    }

    /** @dataProvider settings */
    public function testExcludesLaravelsOwnRedisLock(\Closure $changes): void
    {
        $this->assertInterchangeable(LaravelApp::create(self::redis()->port, $changes(self::redis()))['cache']);
    }

    public function testTakesThePasswordFromTheConnection(): void
    {
        $redis = new RedisServer(password: $password = 'p@ss/w?o=r,d%41 #');
        $this->assertInterchangeable(
            LaravelApp::create($redis->port, ['database.redis.default.password' => $password])['cache'],
        );
    }

    public function testTakesTlsFromTheConnection(): void
    {
        $authority = new CertificateAuthority();
        $this->assertInterchangeable(LaravelApp::create((new TlsServer('rediss', $authority->issue()))->port, [
            'database.redis.default.scheme' => 'tls',
            'database.redis.default.context' => ['stream' => ['cafile' => $authority->file]],
        ])['cache']);
    }

    public function testTakesAClusterFromTheConnection(): void
    {
        $nodes = self::backend('cluster')->stores[0]->nodes;
        $this->assertInterchangeable(LaravelApp::create(self::redis()->port, [
            'cache.stores.redis.lock_connection' => 'many',
            'database.redis.clusters.many' => array_map(
                fn (RedisServer $node) => ['host' => '127.0.0.1', 'port' => $node->port, 'database' => 0],
                $nodes,
            ),
        ])['cache']);
    }

    public function testValuesAndTagsStayInTheWrappedStore(): void
    {
        $cache = LaravelApp::create(self::redis()->port)['cache'];
        $this->assertTrue($cache->add($this->key, 1, 60));
        $this->assertFalse($cache->add($this->key, 5, 60));
        $cache->increment($this->key, 3);
        $cache->decrement($this->key);
        $cache->putMany(['a' => 'x'], 60);
        $cache->forever('b', 'y');
        $expected = [$this->key => 3, 'a' => 'x', 'b' => 'y'];
        $this->assertEquals($expected, $cache->store('redis')->many(array_keys($expected)));
        $this->assertEquals($expected, $cache->many(array_keys($expected)));
        $cache->tags('red', 'big')->forever('c', 'z');
        $this->assertSame('z', $cache->store('redis')->tags(['red', 'big'])->get('c'));
        $cache->tags(['red'])->flush();
        $this->assertNull($cache->tags('red', 'big')->get('c'));
        $this->assertInstanceOf(DistLockLock::class, $cache->tags('red')->lock($this->key));
        (clone $cache->store())->getStore()->setConnection('default');
        $this->assertSame('x', $cache->get('a'));
        $cache->flush();
        $this->assertNull($cache->store('redis')->get('a'));
    }

    public function testClaimsNoTagsThatTheWrappedStoreLacks(): void
    {
        $app = LaravelApp::create(self::redis()->port, [
            'cache.stores.file' => ['driver' => 'file', 'path' => TempDir::create()],
            'cache.stores.distlock' => ['driver' => 'distlock', 'cache' => 'file', 'url' => self::redis()->url()],
        ]);
        $app->instance('files', new Filesystem());
        $this->assertFalse($app['cache']->supportsTags());
    }

    public function testSchedulerDoesNotOverlap(): void
    {
        $mutex = new CacheEventMutex(LaravelApp::create(self::redis()->port)['cache']);
        $event = (new Event($mutex, $this->key))->withoutOverlapping();
        $this->assertTrue($mutex->create($event));
        $this->assertFalse($mutex->create($event));
        $mutex->forget($event);
        $this->assertFalse($mutex->exists($event));
    }

    public function testRefusesSettingsThatNameNoServer(): void
    {
        $cases = [
            'needs a "url"' => ['cache.stores.distlock' => ['driver' => 'distlock', 'cache' => 'array']],
            'cannot wrap' => ['cache.stores.distlock' => ['driver' => 'distlock', 'cache' => 'distlock']],
            'not configured' => ['cache.stores.redis.lock_connection' => 'missing'],
            'no one server' => ['database.redis.default' => ['tcp://a', 'options' => ['replication' => 'sentinel']]],
        ];
        foreach ($cases as $message => $changes) {
            $open = LaravelApp::create(self::redis()->port, $changes)['cache']->store(...);
            $failure = $this->assertThrows(\InvalidArgumentException::class, $open);
            $this->assertStringContainsString($message, $failure->getMessage());
        }
    }

    private function assertInterchangeable(CacheManager $cache): void
    {
        $this->assertInstanceOf(DistLockLock::class, $cache->lock($this->key));
        foreach ([['redis', 'distlock'], ['distlock', 'redis']] as [$holder, $other]) {
            $lock = $cache->store($holder)->lock($this->key, 60);
            $this->assertTrue($lock->get());
            $this->assertFalse($cache->store($other)->lock($this->key, 60)->get());
            $this->assertTrue($cache->store($other)->restoreLock($this->key, $lock->owner())->release());
        }
    }
}
