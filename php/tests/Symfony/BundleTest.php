<?php

declare(strict_types=1);

namespace DistLock\Tests\Symfony;

use DistLock\Locks;
use DistLock\MissingExtensionException;
use DistLock\Testing\FakeLocks;
use DistLock\Tests\Support\LockedCommand;
use DistLock\Tests\Support\Shop;
use DistLock\Tests\Support\SymfonyApp;
use DistLock\Tests\Support\TestCase;
use Symfony\Component\Console\Command\LockableTrait;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\Lock\Exception\LockConflictedException;

/** Each test compiles a container, so each covers several things. */
final class BundleTest extends TestCase
{
    public function testEachResourceKeepsItsServerAndItsLogger(): void
    {
        $_SERVER['BUNDLE_LOCK_DSN'] = self::redis()->url();
        $app = new SymfonyApp([
            'framework' => ['lock' => [
                'default' => '%env(BUNDLE_LOCK_DSN)%',
                'invoice' => self::backend('memcached-quorum')->urls,
            ]],
            'distlock' => ['prefix' => 'shop:', 'wait' => 0.01],
        ]);
        $shop = $app->service(Shop::class);
        $factories = ['redis' => $shop->lockFactory, 'memcached-quorum' => $shop->invoiceLockFactory];
        foreach ($factories as $name => $factory) {
            $lock = $factory->createLock($this->key);
            self::assertTrue($lock->acquire());
            self::assertSame(getmypid(), $this->plainLock($name, prefix: 'shop:')->holder()?->pid);
            self::assertSame($name === 'redis', $shop->locks->for($this->key)->isLocked());
            $rival = $factory->createLock($this->key);
            self::assertThrows(LockConflictedException::class, fn () => $rival->acquire(true));
            $lock->release();
        }
        self::assertSame(2, substr_count(file_get_contents("$app->directory/log"), 'Successfully acquired'));
    }

    public function testLocalStoresNeedNoSettingAndAResourceCanStayOnSymfonys(): void
    {
        $shop = (new SymfonyApp([
            'framework' => ['lock' => ['default' => 'flock', 'invoice' => 'flock']],
            'distlock' => ['except' => ['invoice'], 'table' => 'only_for_sql'],
        ]))->service(Shop::class);
        [$ours, $symfonys] = [$shop->lockFactory->createLock($this->key), $shop->invoiceLockFactory->createLock('i')];
        self::assertTrue($ours->acquire() && $symfonys->acquire());
        self::assertTrue($shop->locks->for($this->key)->isLocked());
        self::assertFalse($shop->locks->for('i')->isLocked());
    }

    public function testTheProfilerShowsLocksAndWaitsAsText(): void
    {
        $heard = 0;
        \DistLock\listen($listener = function () use (&$heard): void {
            $heard++;
        });
        $app = new SymfonyApp(self::on(self::redis()->url(), ['profiler' => true]) + ['web_profiler' => []]);
        $holder = self::backend('redis')->remoteLock("<b>\xff$this->key", prefix: '');
        $holder->lock();
        $response = $app->handle($request = Request::create('/sell', 'GET', ['key' => "<b>\xff$this->key"]));
        $app->terminate($request, $response);
        $token = $response->headers->get('X-Debug-Token');

        $collector = $app->service('profiler')->loadProfile($token)->getCollector('distlock');
        self::assertSame([['timeout' => 1], 1], [$collector->getCounts(), $heard]);
        self::assertGreaterThanOrEqual(0.05, $collector->getWaited());
        $panel = $app->handle(Request::create("/_profiler/$token?panel=distlock"), catch: false)->getContent();
        self::assertStringContainsString("&lt;b&gt;\u{fffd}$this->key", $panel);
        $toolbar = $app->handle(Request::create("/_wdt/$token"), catch: false)->getContent();
        self::assertStringContainsString('<b>timeout</b>', $toolbar);
        $app->shutdown();
        self::assertSame($listener, \DistLock\listen(null));
    }

    public function testOneSettingLocksSessions(): void
    {
        $settings = self::on(self::redis()->url(), ['session' => [
            'storage_factory_id' => 'session.storage.factory.native',
            'handler_id' => 'session.handler.native_file',
            'save_path' => '%kernel.project_dir%/sessions',
        ]], ['sessions' => true]);
        $directory = (new SymfonyApp($settings))->directory;
        $visit = fn (array $cookies) => self::peer()->run(self::visit($settings, $directory, $cookies));
        [$first, $cookies] = $visit([]);
        self::assertSame([[true, false, 1], [true, false, 2]], [$first, $visit($cookies)[0]]);
    }

    /** One request, for a process of its own, since a session needs a PHP that has printed nothing. */
    private static function visit(array $settings, string $directory, array $cookies): \Closure
    {
        return function () use ($settings, $directory, $cookies) {
            $_COOKIE = $cookies;
            $app = new SymfonyApp($settings, $directory);
            $answer = $app->handle(Request::create('/visit', cookies: $cookies), catch: false)->getContent();
            [$key, $wasLocked, $visits] = json_decode($answer);
            $isLocked = $app->service(Locks::class)->for($key)->isLocked();
            return [[$wasLocked, $isLocked, $visits], [session_name() => session_id()]];
        };
    }

    public function testLockableCommandsLockOnTheServerWhereSymfonyAllowsIt(): void
    {
        $app = new SymfonyApp(self::on(self::redis()->url(), [], ['commands' => true]));
        if (!property_exists(LockableTrait::class, 'lockFactory')) {
            $refusal = self::assertThrows(\LogicException::class, $app->boot(...));
            self::assertStringContainsString('Symfony 7.1', $refusal->getMessage());
            return;
        }
        $command = $app->service(LockedCommand::class);
        self::assertTrue($command->lock($this->key) && $this->plainLock(prefix: '')->isLocked());
        $command->release();
        self::assertFalse($this->plainLock(prefix: '')->isLocked());
    }

    /** @group without-extension */
    public function testAnApplicationIsTestedOnTheFake(): void
    {
        $_SERVER['BUNDLE_URL'] = 'fake://';
        $settings = self::on('%env(BUNDLE_URL)%', ['profiler' => true], ['prefix' => 'shop:']);
        $app = new SymfonyApp($settings);
        $fake = $app->service(Locks::class);
        self::assertInstanceOf(FakeLocks::class, $fake);
        $sell = fn (SymfonyApp $app) => $app->handle(Request::create('/sell?key=a'), catch: false)->getContent();
        self::assertSame('sold', $sell($app));
        $fake->occupy('a');
        $app->reboot(null);
        self::assertSame('busy', $sell($app));
        self::assertFalse($app->service(Shop::class)->invoiceLockFactory->createLock('a')->acquire());
        $fake->reset();
        $app->shutdown();

        $_SERVER['BUNDLE_URL'] = "file://$app->directory/locks";
        $real = new SymfonyApp($settings, $app->directory);
        self::assertInstanceOf(Shop::class, $real->service(Shop::class));
        extension_loaded('distlock')
            ? self::assertSame('sold', $sell($real))
            : self::assertThrows(MissingExtensionException::class, fn () => $sell($real));
        $real->shutdown();
    }

    private static function on(string $url, array $framework = [], array $distlock = []): array
    {
        return [
            'framework' => $framework + ['lock' => ['default' => 'flock', 'invoice' => 'semaphore']],
            'distlock' => $distlock + ['url' => $url],
        ];
    }
}
