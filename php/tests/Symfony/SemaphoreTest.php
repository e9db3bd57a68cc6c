<?php

declare(strict_types=1);

namespace DistLock\Tests\Symfony;

use DistLock\Harness\Clock;
use DistLock\Harness\RedisServer;
use DistLock\Lock;
use DistLock\Symfony\SemaphoreStore;
use DistLock\Tests\Support\Partner;
use DistLock\Tests\Support\Stampede;
use DistLock\Tests\Support\SymfonyApp;
use DistLock\Tests\Support\TestCase;
use DistLock\UnsupportedException;
use Symfony\Component\HttpKernel\Kernel;
use Symfony\Component\Semaphore\Exception\InvalidArgumentException;
use Symfony\Component\Semaphore\Exception\RuntimeException;
use Symfony\Component\Semaphore\Exception\SemaphoreExpiredException;
use Symfony\Component\Semaphore\Key;
use Symfony\Component\Semaphore\SemaphoreFactory;
use Symfony\Component\Semaphore\Store\StoreFactory;

final class SemaphoreTest extends TestCase
{
    /**
     * @testWith ["redis"]
     *           ["etcd"]
     *           ["file"]
     */
    public function testAdmitsWeightsUpToTheLimit(string $backend): void
    {
        $factory = new SemaphoreFactory(new SemaphoreStore(self::backend($backend)->url()));
        [$heavy, $rival, $light, $last] = array_map(
            fn (int $weight) => $factory->createSemaphore($this->key, 3, $weight),
            [2, 2, 1, 1],
        );
        $answers = array_map(fn ($semaphore) => $semaphore->acquire(), [$heavy, $heavy, $rival, $light, $last]);
        self::assertSame([true, true, false, true, false], $answers);
        $heavy->refresh(60);
        self::assertSame([true, false], [$heavy->isAcquired(), $rival->isAcquired()]);
        self::assertThrows(SemaphoreExpiredException::class, $rival->refresh(...));
        $heavy->release();
        self::assertSame([false, true], [$heavy->isAcquired(), $rival->acquire()]);
        unset($light);
        $key = new Key($this->key, 3);
        self::assertTrue($factory->createSemaphoreFromKey($key, autoRelease: false)->acquire());
        self::assertFalse($last->acquire());
        (new SemaphoreStore(self::backend($backend)->url()))->delete($key);
        self::assertTrue($last->acquire());
    }

    public function testAKeyTravelsAndExpires(): void
    {
        [$url, $key] = [self::redis()->url(), new Key($this->key, 2, 2)];
        $store = new SemaphoreStore($url);
        $store->save($key, 600);
        $packed = serialize($key);
        self::peer()->run(fn () => (new SemaphoreStore($url))->putOffExpiration(unserialize($packed), 0.2));
        Clock::until(fn () => !$store->exists($key), 'the shorter TTL to end');
        self::assertThrows(SemaphoreExpiredException::class, fn () => $store->putOffExpiration($key, 60));
        self::assertThrows(InvalidArgumentException::class, fn () => $store->save($key, 0));
    }

    public function testAnOutageIsNoFullSemaphore(): void
    {
        $server = new RedisServer();
        $server->kill();
        $semaphore = (new SemaphoreFactory(new SemaphoreStore($server->url())))->createSemaphore('a', 2);
        self::assertThrows(RuntimeException::class, $semaphore->acquire(...));
        $withoutPermits = fn () => new SemaphoreStore("memcached://{$server->address()}");
        self::assertThrows(UnsupportedException::class, $withoutPermits);
    }

    /** Symfony 5.4 has no framework.semaphore, so there the application makes its own factory. */
    public function testParallelRequestsShareTheLimit(): void
    {
        [$url, $isWired] = [self::redis()->url(), Kernel::VERSION_ID >= 60100];
        $settings = ['framework' => $isWired ? ['semaphore' => $url] : [], 'distlock' => ['url' => 'memory://']];
        ($app = new SymfonyApp($settings))->boot();
        $directory = $app->directory;
        $page = function (Stampede $stampede) use ($settings, $directory, $url): bool {
            $app = new SymfonyApp($settings, $directory);
            $factory = $app->service(Partner::class)->semaphores
                ?? new SemaphoreFactory(new SemaphoreStore($url));
            $semaphore = $factory->createSemaphore($stampede->key, 5, 2);
            $isAcquired = $semaphore->acquire()
                && Lock::for("semaphore:$stampede->key", $url, prefix: '')->isLocked();
            $stampede->meet(Stampede::REQUESTS);
            return $isAcquired;
        };
        self::assertSame(['false', 'false', 'true', 'true'], (new Stampede($this->key))->run($page));
        self::assertSame($isWired, $app->service(Partner::class)->semaphores !== null);
        self::assertSame([], self::redis()->call('KEYS', "semaphore:$this->key"));
        if ($isWired) {
            $settings['distlock']['semaphores'] = false;
            $kept = (new SymfonyApp($settings))->service(Partner::class)->semaphores->createSemaphore($this->key, 1);
            $symfonys = (new SemaphoreFactory(StoreFactory::createStore($url)))->createSemaphore($this->key, 1);
            self::assertSame([true, false], [$kept->acquire(), $symfonys->acquire()]);
        }
    }
}
