<?php

declare(strict_types=1);

namespace DistLock\Tests\Laravel;

use DistLock\BackendException;
use DistLock\BuiltWithoutLock;
use DistLock\Harness\RedisServer;
use DistLock\Tests\Support\Cli;
use DistLock\Tests\Support\LaravelApp;
use DistLock\Tests\Support\NewLaravelApp;
use DistLock\Tests\Support\Stampede;
use DistLock\Tests\Support\TestCase;
use Illuminate\Cache\Repository;

final class BuildOnceTest extends TestCase
{
    private const SETTINGS = ['cache.stores.distlock' => ['driver' => 'distlock', 'build_once' => true]];

    public static function methods(): iterable
    {
        yield 'remember' => ['remember', [60], []];
        yield 'sear' => ['sear', [], []];
        yield 'remember with tags' => ['remember', [60], ['a', 'b']];
        if (method_exists(Repository::class, 'flexible')) {
            yield 'flexible' => ['flexible', [[30, 60]], []];
        }
    }

    /** @dataProvider methods */
    public function testParallelRequestsBuildOnce(string $method, array $arguments, array $tags): void
    {
        [$port, $settings, $stampede] = [self::redis()->port, self::SETTINGS, new Stampede($this->key)];
        // Laravel itself gives a new tag its ID with no lock.
        LaravelApp::create($port, $settings)['cache']->tags(['a', 'b'])->get('any');
        $outputs = $stampede->run(function (Stampede $stampede) use ($port, $settings, $method, $arguments, $tags) {
            $cache = LaravelApp::create($port, $settings)['cache']->store();
            $cache = $tags === [] ? $cache : $cache->tags(...$tags);
            return $cache->$method($stampede->key, ...[...$arguments, $stampede->build(...)]);
        });
        self::assertSame([array_fill(0, Stampede::REQUESTS, '"report"'), 1], [$outputs, $stampede->builds()]);
    }

    public function testOneWaiterFollowsAFailedBuild(): void
    {
        [$port, $settings, $stampede] = [self::redis()->port, self::SETTINGS, new Stampede($this->key, true)];
        $outputs = $stampede->run(fn (Stampede $stampede)
            => LaravelApp::create($port, $settings)['cache']->remember($stampede->key, 60, $stampede->build(...)));
        self::assertSame([['"report"', '"report"', '"report"', 'failed'], 2], [$outputs, $stampede->builds()]);
    }

    public function testCallersOfANullDoNotQueue(): void
    {
        [$port, $settings, $stampede] = [self::redis()->port, self::SETTINGS, new Stampede($this->key)];
        self::assertNull(LaravelApp::create($port, $settings)['cache']->remember($this->key, 60, fn () => null));
        $outputs = $stampede->run(fn (Stampede $stampede) => LaravelApp::create($port, $settings)['cache']
            ->remember($stampede->key, 60, fn () => $stampede->meet(Stampede::REQUESTS)));
        self::assertSame(array_fill(0, Stampede::REQUESTS, 'null'), $outputs);
    }

    public function testAnOutageOnlyRaisesAnEvent(): void
    {
        $server = new RedisServer();
        $server->kill();
        $settings = self::SETTINGS + ['cache.stores.distlock.url' => $server->url()];
        [$port, $stampede] = [self::redis()->port, new Stampede($this->key)];
        $outputs = $stampede->run(function (Stampede $stampede) use ($port, $settings): array {
            [$app, $seen] = [LaravelApp::create($port, $settings), []];
            $key = $stampede->key . getmypid() . hrtime(true);
            $app['events']->listen(BuiltWithoutLock::class, function (BuiltWithoutLock $event) use (&$seen, $key) {
                $seen[] = str_starts_with($event->key, $key) && $event->cause instanceof BackendException;
            });
            $errors = \DistLock\stats()['backends']['redis']['error'];
            $values = array_map(fn (int $n) => $app['cache']->remember($key . $n % 2, 60, fn () => [$n]), [1, 2, 3]);
            return [$values, $seen, \DistLock\stats()['backends']['redis']['error'] - $errors];
        });
        self::assertSame(array_fill(0, Stampede::REQUESTS, '[[[1],[2],[1]],[true,true],1]'), $outputs);
    }

    public function testBehavesAsLaravelsRepositoryOtherwise(): void
    {
        $results = [];
        foreach ([false, true] as $buildsOnce) {
            $store = ['driver' => 'distlock', 'cache' => 'array', 'url' => 'memory://', 'build_once' => $buildsOnce];
            $app = LaravelApp::create(self::redis()->port, ['cache.stores.distlock' => $store]);
            [$cache, $seen] = [$app['cache']->store(), []];
            $app['events']->listen('Illuminate\Cache\Events\*', function (string $name, array $events) use (&$seen) {
                $seen[] = [$name, $events[0]->key ?? null];
            });
            $failure = new BackendException('of the callback');
            $failing = fn () => $cache->remember('failing', 60, fn () => throw $failure);
            self::assertSame($failure, self::assertThrows(BackendException::class, $failing));
            $values = [
                $cache->remember('a', 60, fn () => false),
                $cache->remember('a', 60, self::fail(...)),
                $cache->remember('b', 0, fn () => 1),
                $cache->rememberForever(str_repeat('~distlock~', 300), fn () => 2),
                $cache->remember('c', 60, fn () => $cache->remember('c', 60, fn () => 3) + 1),
                $cache->tags('t')->remember('a', 60, fn () => 5),
                $cache->tags('t')->flush(),
                $cache->tags('t')->rememberForever('a', fn () => 6),
            ];
            $results[] = [$values, $seen];
        }
        self::assertSame($results[0], $results[1]);
    }

    public function testWorksOnTheDatabaseCacheOfANewApplication(): void
    {
        $app = NewLaravelApp::boot('distlock-database');
        NewLaravelApp::migrate($app);
        $app['config']->set('cache.stores.distlock-database.build_once', 'true');
        $holds = fn () => count(array_filter(\DistLock\activity(), fn ($one) => str_ends_with($one->key, $this->key)));
        self::assertSame([1, 0], [$app['cache']->remember($this->key, 60, $holds), $holds()]);
    }

    public function testAPatternFreesStuckUniqueJobsAndNoValue(): void
    {
        $server = new RedisServer();
        $settings = ['database.redis.cache.database' => 0];
        $port = $server->port;
        (new Stampede($this->key))->run(function () use ($port, $settings): int {
            $cache = LaravelApp::create($port, $settings)['cache'];
            $cache->put('laravel_unique_job:data', 'kept', 600);
            $cache->put('laravel_unique_job:count', 7, 600);
            return $cache->lock('laravel_unique_job:Import' . hrtime(true), 0)->get() | $cache->lock('other')->get();
        });
        $words = ['unlock', '--pattern', '*laravel_unique_job:*', '--force'];
        self::assertStringContainsString("--prefix ''", (new Cli($words, $server->url()))->finish()[1]);
        [$status, $output] = (new Cli([...$words, '--prefix', ''], $server->url()))->finish();
        self::assertSame([0, true], [$status, str_ends_with($output, "unlocked 4 of 4\n")], $output);
        $left = str_replace(LaravelApp::PREFIX, '', $server->keys());
        self::assertEqualsCanonicalizing(['laravel_unique_job:data', 'laravel_unique_job:count', 'other'], $left);
    }
}
