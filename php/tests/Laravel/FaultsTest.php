<?php

declare(strict_types=1);

namespace DistLock\Tests\Laravel;

use DistLock\BackendException;
use DistLock\Harness\Clock;
use DistLock\Laravel\JobScope;
use DistLock\Lock;
use DistLock\LostException;
use DistLock\Tests\Support\LaravelApp;
use DistLock\Tests\Support\TestCase;
use Illuminate\Cache\Repository;
use Illuminate\Contracts\Cache\LockTimeoutException;
use Illuminate\Queue\Jobs\SyncJob;
use Illuminate\Queue\QueueManager;
use Illuminate\Queue\Worker;
use Illuminate\Queue\WorkerOptions;
use Illuminate\Support\Str;

/** What a stall, a kill, a loss or a timeout leaves behind, and what it tells. */
final class FaultsTest extends TestCase
{
    public function testAStalledAttemptLeavesTheKeyFree(): void
    {
        $backend = self::backend('redis')->proxied();
        $changes = ['database.redis.default.read_timeout' => Clock::scaled(0.3)];
        $cache = LaravelApp::create($backend->proxies[0]->port, $changes)['cache'];
        self::assertTrue($cache->lock($this->key, 0)->get(fn () => true));
        $backend->proxies[0]->holdReplies();
        self::assertThrows(BackendException::class, $cache->lock($this->key, 0)->get(...));
        $backend->proxies[0]->heal();
        Clock::until(fn () => self::redis()->get(LaravelApp::PREFIX . $this->key) === null, 'the key to be free');
    }

    /**
     * @testWith [false]
     *           [true]
     */
    public function testALockIsListedAndKeepsTheOwnerThatWasSeen(bool $asksFirst): void
    {
        $lock = self::cache()->lock($this->key);
        self::assertSame([false, false], [$lock->isOwnedByCurrentProcess(), $lock->release()]);
        $early = $asksFirst ? $lock->owner() : null;
        self::assertTrue($lock->get());
        [$listed] = iterator_to_array(\DistLock\locks(self::redis()->url(), "*$this->key"), false);
        self::assertSame([getmypid(), $early ?? $lock->owner()], [$listed->pid, $listed->token]);
        self::assertSame(-1, self::redis()->call('TTL', $listed->key));
        self::assertTrue($lock->release() && $lock->get() && $lock->isOwnedByCurrentProcess());
        self::assertTrue(self::cache()->restoreLock($this->key, $listed->token)->release());
    }

    public function testEveryOwnerThatIsSeenFirstCanRelease(): void
    {
        foreach (range(1, 200) as $ignored) {
            $lock = self::cache()->lock($this->key);
            $owner = $lock->owner();
            self::assertTrue($lock->get() && $lock->release(), $owner);
        }
    }

    public function testACallbacksLeaseIsAtMostTheDefault(): void
    {
        $this->iniSet('distlock.ttl', '1m');
        $ttl = fn () => self::redis()->call('TTL', LaravelApp::PREFIX . $this->key);
        foreach ([600 => 60, 0 => 60, 20 => 20] as $seconds => $expected) {
            $lock = self::cache()->lock($this->key, $seconds);
            $seen = $lock->get(fn () => [$ttl(), $lock->refresh() ? $ttl() : null]);
            self::assertEqualsWithDelta([$expected, $expected], $seen, 10);
        }
    }

    /**
     * @testWith [false]
     *           [true]
     */
    public function testAWorkerThatKillsItselfReleasesFirst(bool $hasScope): void
    {
        [$port, $url, $name] = [self::redis()->port, self::redis()->url(), $this->key];
        $peer = self::peer();
        $peer->begin(function ($peer) use ($port, $url, $name, $hasScope) {
            $app = LaravelApp::create($port);
            $hasScope && $app['events']->subscribe(JobScope::class);
            $app->instance('job', new class (function () use ($app, $url, $name, $peer) {
                ($plain = Lock::for($name, $url))->lock();
                $app['cache']->lock($name, 600)->get(function () use ($peer) {
                    $peer->tell();
                    // As when the job's $timeout runs out.
                    posix_kill(getmypid(), SIGALRM);
                });
            }) {
                public function __construct(private \Closure $work)
                {
                }

                public function fire(): void
                {
                    ($this->work)();
                }
            });
            $job = new SyncJob($app, json_encode(['job' => 'job', 'data' => [], 'uuid' => null]), 'sync', 'default');
            $worker = new Worker(
                new QueueManager($app),
                $app['events'],
                new \Illuminate\Foundation\Exceptions\Handler($app),
                fn () => false,
            );
            $options = new WorkerOptions(maxTries: 0);
            pcntl_async_signals(true);
            $register = new \ReflectionMethod($worker, 'registerTimeoutHandler');
            $known = ['job' => $job, 'options' => $options];
            $register->invoke($worker, ...array_map(fn ($one) => $known[$one->name] ?? '', $register->getParameters()));
            $worker->process('sync', $job, $options);
        });
        $peer->hear();
        self::assertSame(128 + SIGKILL, $peer->finish(), $peer->output());
        self::assertTrue(self::cache()->lock($name)->get());
        self::assertSame(!$hasScope, $this->plainLock()->isLocked());
    }

    public function testReleasingALostLockIsFalseAndTheCallbackStillReportsIt(): void
    {
        $lock = self::cache()->lock($this->key, 60);
        $work = fn () => [self::redis()->call('DEL', LaravelApp::PREFIX . $this->key), $lock->release()];
        self::assertSame([1, false], self::assertThrows(LostException::class, fn () => $lock->get($work))->getResult());
    }

    public function testACallbackThatReturnsAGeneratorIsRefused(): void
    {
        $lock = self::cache()->lock($this->key, 60);
        self::assertThrows(\DistLock\LockException::class, fn () => $lock->get(fn () => yield 1));
        self::assertTrue($lock->get());
    }

    public function testNoMessageAndNoEventHasTheOwnerOrASessionsId(): void
    {
        $name = 'session:' . ($id = Str::random(40));
        $holder = LaravelApp::create(self::redis()->port)['cache']->store('redis')->lock($name, 60);
        self::assertTrue($holder->get());
        $told = [];
        $previous = \DistLock\listen(function ($event) use (&$told) {
            $told[] = "$event->key $event->message";
        });
        $lock = self::cache()->lock($name, 60);
        $onFiles = self::cache(['cache' => 'array', 'url' => self::backend('file')->url()])->lock($name);
        $failures = [
            self::assertThrows(LockTimeoutException::class, fn () => $lock->block(0.01)),
            self::assertThrows(LockTimeoutException::class, fn () => $lock->block(0.01, fn () => null)),
            self::assertThrows(\DistLock\UnsupportedException::class, $onFiles->get(...)),
        ];
        $holder->release();
        $break = fn () => self::redis()->call('DEL', LaravelApp::PREFIX . $name);
        $failures[] = self::assertThrows(LostException::class, fn () => $lock->get($break));
        \DistLock\listen($previous);
        self::assertNotSame([], $told);
        foreach ($failures as $failure) {
            for (; $failure !== null; $failure = $failure->getPrevious()) {
                $told[] = $failure->getMessage();
            }
        }
        $text = implode("\n", [...$told, json_encode(\DistLock\stats())]);
        foreach ([substr($id, 0, 8), $holder->owner(), $lock->owner()] as $secret) {
            self::assertStringNotContainsString($secret, $text);
        }
    }

    private static function cache(array $store = []): Repository
    {
        $changes = ['cache.stores.distlock' => ['driver' => 'distlock'] + $store];
        return LaravelApp::create(self::redis()->port, $changes)['cache.store'];
    }
}
