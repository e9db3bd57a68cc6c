<?php

declare(strict_types=1);

namespace DistLock\Tests\Laravel;

use DistLock\Harness\Backend;
use DistLock\Laravel\ConnectionOrigin;
use DistLock\Laravel\DistLockLock;
use DistLock\Locks;
use DistLock\MissingExtensionException;
use DistLock\Testing\FakeLocks;
use DistLock\Tests\Support\NewLaravelApp;
use DistLock\Tests\Support\TestCase;
use Illuminate\Contracts\Cache\LockTimeoutException;
use Illuminate\Foundation\Testing\Concerns\InteractsWithTime;
use Illuminate\Support\Facades\Cache;
use Illuminate\Support\Facades\Facade;

final class NewApplicationTest extends TestCase
{
    use InteractsWithTime;

    protected function tearDown(): void
    {
        $this->travelBack();
        Facade::clearResolvedInstances();
    }

    public static function databases(): iterable
    {
        return ['mysql' => ['mysql', 'mysql'], 'pgsql' => ['postgres', 'pgsql']];
    }

    /** @dataProvider databases */
    public function testLocksInTheApplicationsDatabase(string $backend, string $driver): void
    {
        $database = Backend::start($backend);
        $url = parse_url($database->url());
        $app = NewLaravelApp::boot('distlock-database', [
            'driver' => $driver,
            'read' => ['host' => 'replica.invalid'],
            'write' => ['host' => [$url['host']]],
            'sticky' => true,
            'port' => "$url[port]",
            'database' => ltrim($url['path'], '/'),
            'username' => $url['user'],
            'password' => rawurldecode($url['pass'] ?? ''),
            'prefix' => 'app_',
            'charset' => 'utf8',
            'search_path' => 'public',
            'sslmode' => 'prefer',
        ]);
        NewLaravelApp::migrate($app);
        $plain = fn (string $name) => $database->lock($name, table: 'app_distlock_locks');
        self::assertTrue(Cache::put('value', 7, 60));
        self::assertSame(7, Cache::store('database')->get('value'));

        $lock = Cache::lock('a');
        self::assertSame([DistLockLock::class, 'main'], [$lock::class, $lock->getConnectionName()]);
        self::assertTrue($lock->get());
        self::assertEqualsWithDelta(86400, $plain('shop-cache-a')->holder()->remaining, 600);
        self::assertFalse($app->make(Locks::class)->for('a')->tryLock());

        self::assertTrue(($foreign = $plain('other-a'))->lock());
        self::assertTrue(Cache::flushLocks());
        self::assertFalse($plain('shop-cache-a')->isLocked());
        self::assertSame([true, 7], [$foreign->unlock(), Cache::get('value')]);
    }

    public function testOnSqliteLaravelsOwnLocksStayAndLocksAreFiles(): void
    {
        $app = NewLaravelApp::boot('distlock-database');
        NewLaravelApp::migrate($app);
        self::assertSame([true, false], [Cache::lock('a', 60)->get(), Cache::lock('a', 60)->get()]);
        self::assertSame(1, $app['db']->table('cache_locks')->count());
        $other = new \CacheLock('b', $app->storagePath() . '/framework/cache/locks');
        self::assertFalse($app->make(Locks::class)->for('b')->synchronized(fn () => $other->tryLock()));
    }

    public function testPassesOnSocketsTlsAndOddPasswords(): void
    {
        $urlOf = fn (array $main) => ConnectionOrigin::url(NewLaravelApp::boot('array', $main)['db']->connection());
        $mysql = ['driver' => 'mysql', 'host' => 'db', 'database' => 'shop', 'username' => 'u', 'password' => 'p&@ +'];
        $login = 'user=u&password=p%26%40%20%2B&dbname=shop';
        self::assertSame("mysql://?unix_socket=%2Fs&$login", $urlOf($mysql + ['unix_socket' => '/s']));
        $options = [\PDO::MYSQL_ATTR_SSL_CA => '/ca', \PDO::MYSQL_ATTR_SSL_VERIFY_SERVER_CERT => false];
        self::assertSame("mysql://?ssl-ca=%2Fca&tls_verify=0&host=db&$login", $urlOf($mysql + ['options' => $options]));
        $postgres = ['driver' => 'pgsql', 'sslmode' => 'require'] + $mysql;
        self::assertStringStartsWith('postgres://?sslmode=require&dbname=shop&host=db&user=u&', $urlOf($postgres));
    }

    /** @group without-extension */
    public function testTheFakeIsRefusedOutsideTests(): void
    {
        $app = NewLaravelApp::boot('distlock-fake');
        $app['env'] = 'production';
        foreach ([fn () => Cache::lock('a'), fn () => $app->make(Locks::class)] as $use) {
            $refusal = self::assertThrows(\InvalidArgumentException::class, $use);
            self::assertStringContainsString('only for tests', $refusal->getMessage());
        }
        // PHPUnit is not loaded there.
        $onStaging = function () {
            $app = NewLaravelApp::boot('distlock-fake');
            $app['env'] = 'staging';
            return Cache::lock('a')->get();
        };
        self::assertThrows(\InvalidArgumentException::class, fn () => self::peer()->run($onStaging));
    }

    /** @group without-extension */
    public function testTheFakeFollowsTimeTravel(): void
    {
        $app = NewLaravelApp::boot('distlock-fake');
        $fake = $app->make(FakeLocks::class);
        self::assertSame($fake, $app->make(Locks::class));
        self::assertTrue(Cache::lock('import', 3600)->get());
        $this->travel(59)->minutes();
        self::assertSame([true, false], [$fake->isHeld('import'), Cache::lock('import')->get()]);
        $this->travel(1)->minutes();
        self::assertSame('ran', Cache::lock('import', 60)->get(fn () => $this->travel(1)->days() ?? 'ran'));

        $fake->occupy('report');
        self::assertThrows(LockTimeoutException::class, fn () => Cache::lock('report')->block(3600));
        self::assertFalse(NewLaravelApp::boot('distlock-fake')->make(FakeLocks::class)->isHeld('report'));
        self::assertTrue($app['cache']->flushLocks());
        self::assertFalse($fake->isHeld('report'));
    }

    /** @group without-extension */
    public function testOnlyARealLockNeedsTheExtension(): void
    {
        $app = NewLaravelApp::boot('distlock');
        $app['config']->set(['cache.stores.distlock.cache' => 'array', 'cache.stores.distlock.url' => 'memory://']);
        self::assertSame([true, 1], [Cache::put('value', 1), Cache::get('value')]);
        $lock = fn () => Cache::lock($this->key)->get(fn () => 'ran');
        extension_loaded('distlock')
            ? self::assertSame('ran', $lock())
            : self::assertThrows(MissingExtensionException::class, $lock);
    }
}
