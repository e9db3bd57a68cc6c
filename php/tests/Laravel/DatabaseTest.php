<?php

declare(strict_types=1);

namespace DistLock\Tests\Laravel;

use DistLock\Harness\Backend;
use DistLock\Harness\Clock;
use DistLock\Laravel\JobScope;
use DistLock\Lock;
use DistLock\Locks;
use DistLock\Tests\Support\NewLaravelApp;
use DistLock\Tests\Support\TestCase;
use Illuminate\Bus\UniqueLock;
use Illuminate\Foundation\Application;
use Illuminate\Queue\SyncQueue;
use Illuminate\Support\Facades\Cache;
use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Facade;

/** The locks of distlock-database go with the application's transactions and tenants. */
final class DatabaseTest extends TestCase
{
    protected function tearDown(): void
    {
        Facade::clearResolvedInstances();
    }

    public static function databases(): iterable
    {
        return ['mysql' => ['mysql'], 'postgres' => ['postgres']];
    }

    /** @dataProvider databases */
    public function testTransactionsUndoWhatTheyUndoOnLaravelsOwnStore(string $backend): void
    {
        NewLaravelApp::migrate(self::boot(Backend::start($backend)));
        $results = [];
        foreach (['database', 'distlock-database'] as $store) {
            $cache = Cache::store($store);
            $dispatch = fn (string $id) => (new UniqueLock($cache))->acquire((object) ['uniqueId' => $id]);
            $fail = fn (\Closure $work) => self::assertThrows(
                \DomainException::class,
                fn () => DB::transaction(fn () => [$work(), throw new \DomainException()]),
            );
            $fail(fn () => self::assertTrue($dispatch('rolled back')));
            $fail(fn () => DB::transaction(fn () => $dispatch('inner commit, outer rollback')));
            DB::transaction(function () use ($dispatch, $fail, $cache) {
                $dispatch('committed');
                DB::transaction(fn () => $dispatch('both committed'));
                $fail(fn () => $dispatch('inner rollback'));
                $lock = $cache->lock('released', 60);
                self::assertSame([true, true, true], [$lock->get(), $lock->release(), $lock->get()]);
                self::assertTrue($cache->restoreLock('released', $lock->owner())->release());
            });
            self::assertThrows(\DomainException::class, fn () => DB::transaction(function () use ($dispatch, $fail) {
                DB::afterCommit(fn () => [$fail(fn () => null), throw new \DomainException()]);
                $dispatch('committed, with a callback that fails');
            }));
            $results[] = [$cache->lock('released', 60)->get(), ...array_map($dispatch, [
                'rolled back', 'inner commit, outer rollback', 'inner rollback',
                'committed', 'both committed', 'committed, with a callback that fails',
            ])];
        }
        self::assertSame(array_fill(0, 2, [true, true, true, true, false, false, false]), $results);
    }

    public function testACommitThatFailsLeavesNoLock(): void
    {
        self::boot(Backend::start('postgres'));
        DB::statement('CREATE TABLE orders (id INT UNIQUE DEFERRABLE INITIALLY DEFERRED)');
        $work = function () {
            self::assertTrue(Cache::lock('a')->get());
            DB::statement('INSERT INTO orders VALUES (1), (1)');
        };
        self::assertThrows(\PDOException::class, fn () => DB::transaction($work));
        self::assertThrows(\PDOException::class, fn () => DB::transaction($work));
        self::assertTrue(Cache::lock('a')->get());
    }

    public function testALockGetsItsFullTimeOnlyWithTheCommit(): void
    {
        self::boot($database = Backend::start('mysql'));
        $left = fn (string $name) => self::row($database, $name)->holder()?->remaining;
        DB::transaction(function () use ($left) {
            self::assertTrue(Cache::lock('day')->get() && Cache::lock('short', 20)->get());
            self::assertTrue(($refreshed = Cache::lock('refreshed', 600))->get() && $refreshed->refresh(6000));
            // So a process that is killed now takes its lock with it, as it does its transaction.
            self::assertEqualsWithDelta(20, $left('day'), 10);
        });
        self::assertEqualsWithDelta([86400, 10, 6000], array_map($left, ['day', 'short', 'refreshed']), 10);
    }

    public function testAConnectionNeedsNoTransactionManager(): void
    {
        self::boot($database = Backend::start('mysql'));
        DB::connection()->unsetTransactionManager();
        self::assertTrue(DB::transaction(fn () => Cache::lock('a')->get()));
        self::assertGreaterThan(3600, self::row($database, 'a')->holder()->remaining);
    }

    public function testARequestThatEndsInsideATransactionLeavesNoLock(): void
    {
        $settings = self::settings($database = Backend::start('mysql'));
        $peer = self::peer();
        self::assertTrue($peer->run(function () use ($settings) {
            NewLaravelApp::boot('distlock-database', $settings)['db']->beginTransaction();
            return Cache::lock('a')->get();
        }));
        self::assertTrue(self::row($database, 'a')->isLocked());
        $peer->finish();
        self::assertFalse(self::row($database, 'a')->isLocked());
    }

    public function testTheScopeOfAJobLeavesALockToItsCallersTransaction(): void
    {
        $app = self::boot($database = Backend::start('mysql'));
        $app['events']->subscribe(JobScope::class);
        $app->instance('job', new class {
            public function fire($job, $name): void
            {
                Cache::lock($name)->get();
            }
        });
        $queue = new SyncQueue();
        $queue->setContainer($app);
        foreach (['commit' => true, 'rollBack' => false] as $ending => $stays) {
            DB::beginTransaction();
            $queue->push('job', $ending);
            self::assertTrue(self::row($database, $ending)->isLocked());
            DB::$ending();
            self::assertSame($stays, self::row($database, $ending)->isLocked());
        }
    }

    /** @dataProvider databases */
    public function testLocksFollowTheTenant(string $backend): void
    {
        $tenants = array_map(Backend::start(...), array_fill(0, 3, $backend));
        $app = self::boot($tenants[0]);
        $choose = fn (int $tenant, string $name = 'main') => $app['config']->set(
            "database.connections.$name",
            self::settings($tenants[$tenant]),
        );
        $where = fn (string $name) => array_keys(array_filter($tenants, fn ($db) => self::row($db, $name)->isLocked()));

        // Before the store exists, and with settings that have changed once more since.
        DB::select('SELECT 1');
        $choose(1);
        DB::reconnect()->select('SELECT 1');
        $choose(2);
        $locks = $app->make(Locks::class);
        $assertAt = function (int $tenant) use ($locks, $where) {
            self::assertSame([$tenant], Cache::lock('a')->get(fn () => $where('a')));
            self::assertSame([$tenant], $locks->for('b')->synchronized(fn () => $where('b')));
        };
        $assertAt(1);
        DB::reconnect();
        $assertAt(2);
        $choose(0);
        DB::purge();
        $assertAt(0);
        $choose(1, 'other');
        self::assertSame(Cache::getStore(), Cache::getStore()->setLockConnection(DB::connection('other')));
        $assertAt(1);
        DB::disconnect('other');
        $assertAt(1);
    }

    /**
     * @testWith [false]
     *           [true]
     */
    public function testAPurgedDatabaseCanBeDropped(bool $isQueried): void
    {
        self::boot($database = Backend::start('postgres'));
        self::assertTrue(($lock = Cache::lock('a', 60))->get() && $lock->release());
        $isQueried && DB::select('SELECT 1');
        self::assertNotSame([], $database->stores[0]->sessions());
        DB::purge();
        Clock::until(fn () => $database->stores[0]->sessions() === [], 'the sessions to end', Clock::scaled(3));
    }

    private static function boot(Backend $database): Application
    {
        return NewLaravelApp::boot('distlock-database', self::settings($database));
    }

    private static function settings(Backend $database): array
    {
        $url = parse_url($database->url());
        return [
            'driver' => $url['scheme'] === 'mysql' ? 'mysql' : 'pgsql',
            'host' => $url['host'],
            'port' => $url['port'],
            'database' => ltrim($url['path'], '/'),
            'username' => $url['user'],
            'password' => rawurldecode($url['pass'] ?? ''),
            'charset' => 'utf8',
        ];
    }

    private static function row(Backend $database, string $name): Lock
    {
        return $database->lock("shop-cache-$name", table: 'distlock_locks');
    }
}
