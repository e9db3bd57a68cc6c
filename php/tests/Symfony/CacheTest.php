<?php

declare(strict_types=1);

namespace DistLock\Tests\Symfony;

use DistLock\BuiltWithoutLock;
use DistLock\Harness\RedisServer;
use DistLock\Harness\TempDir;
use DistLock\Locks;
use DistLock\Symfony\CacheCallbackWrapper;
use DistLock\Tests\Support\Stampede;
use DistLock\Tests\Support\SymfonyApp;
use DistLock\Tests\Support\TestCase;
use Symfony\Component\Cache\Adapter\FilesystemAdapter;
use Symfony\Component\Cache\LockRegistry;

final class CacheTest extends TestCase
{
    public function testEverySharedPoolOfTheBundleComputesOnce(): void
    {
        $pools = [
            'tagged' => ['tags' => true],
            'chain' => ['adapters' => ['cache.adapter.array', 'cache.adapter.redis']],
            'early' => ['early_expiration_message_bus' => 'messenger.bus.default'],
            'local' => ['adapter' => 'cache.adapter.filesystem'],
        ];
        [$settings, $directory, $app] = self::application(self::redis()->url(), $pools);
        foreach (['cache.app', 'tagged', 'chain', 'early'] as $number => $pool) {
            $stampede = new Stampede("$this->key$number", firstBuildFails: $pool === 'tagged');
            $outputs = $stampede->run(function (Stampede $stampede) use ($settings, $directory, $pool) {
                $cache = (new SymfonyApp($settings, $directory))->service($pool);
                // Hosts share no file.
                LockRegistry::setFiles([]);
                return $cache->get($stampede->key, fn () => $stampede->build());
            });
            $expected = $pool === 'tagged' ? ['failed', 2] : ['"report"', 1];
            self::assertSame(['"report"', '"report"', '"report"', ...$expected], [...$outputs, $stampede->builds()]);
        }
        $isLocked = fn () => self::redis()->call('KEYS', "*cache-build*$this->key") !== [];
        self::assertFalse($app->service('local')->get($this->key, $isLocked));
    }

    public function testAnOutageOnlyRaisesAnEvent(): void
    {
        $server = new RedisServer();
        $server->kill();
        [$settings, $directory] = self::application($server->url());
        $outputs = (new Stampede($this->key))->run(function (Stampede $stampede) use ($settings, $directory): array {
            [$app, $causes] = [new SymfonyApp($settings, $directory), new \ArrayObject()];
            $listener = fn (BuiltWithoutLock $event) => $causes[] = $event->cause::class;
            $app->service('event_dispatcher')->addListener(BuiltWithoutLock::class, $listener);
            $key = $stampede->key . getmypid() . hrtime(true);
            $get = fn (int $value) => $app->service('cache.app')->get($key, fn () => $value);
            return [$get(1), $get(2), ...$causes];
        });
        self::assertSame(array_fill(0, Stampede::REQUESTS, '[1,1,"DistLock\\\\BackendException"]'), $outputs);
    }

    public function testKeepsThePoolsOwnRulesWithoutTheBundle(): void
    {
        [$pool, $locks] = [new FilesystemAdapter(directory: TempDir::create()), new Locks(self::redis()->url())];
        $pool->setCallbackWrapper(new CacheCallbackWrapper($locks));
        $lock = $locks->for("cache-build::$this->key");
        self::assertTrue($pool->get($this->key, fn ($item) => $item->expiresAfter(60) && $lock->isLocked()));
        self::assertEqualsWithDelta(time() + 60, $pool->getItem($this->key)->getMetadata()['expiry'], 20);
        self::assertSame('forced', $pool->get($this->key, fn () => 'forced', INF));
        self::assertNull($pool->get('null', fn () => null));
        self::assertNull($pool->get('null', self::fail(...)));
        self::assertSame(1, $pool->get('unsaved', fn ($item, bool &$save) => (int) !($save = false)));
        self::assertFalse($pool->hasItem('unsaved'));
        $pool->delete($this->key);
        self::assertTrue($pool->get($this->key, fn () => $lock->forceUnlock()), 'a lost lock costs no value');
    }

    /** @return array{array, string, SymfonyApp} with its container compiled */
    private static function application(string $lockUrl, array $pools = []): array
    {
        $cache = ['app' => 'cache.adapter.redis', 'default_redis_provider' => self::redis()->url()];
        $cache['pools'] = array_map(fn (array $pool) => $pool + ['public' => true], $pools);
        // The profiler puts a service of its own in front of each pool.
        $framework = ['cache' => $cache, 'messenger' => ['enabled' => true], 'profiler' => $pools !== []];
        $settings = ['framework' => $framework, 'distlock' => ['url' => $lockUrl, 'cache' => true]];
        $app = new SymfonyApp($settings);
        $app->boot();
        return [$settings, $app->directory, $app];
    }
}
