<?php

declare(strict_types=1);

namespace DistLock\Tests\EventLoop;

use DistLock\DeadlockException;
use DistLock\Lock;
use DistLock\Tests\Support\Crossing;
use DistLock\Tests\Support\TestCase;

/** Each runs in new processes, which have only loaded the package. */
final class NoSetUpTest extends TestCase
{
    private const SWOOLE = __DIR__ . '/../Support/FakeSwoole.php';

    public function testWaitsSuspendUnderSwoole(): void
    {
        $swoole = self::SWOOLE;
        $runTasks = function ($hold, $wait) use ($swoole) {
            extension_loaded('swoole') || require $swoole;
            $yield = fn () => (new \Swoole\Coroutine\Channel(1))->pop(0.002);
            \Swoole\Coroutine::create(fn () => $hold($yield));
            \Swoole\Coroutine::create(fn () => $wait($yield));
            \Swoole\Event::wait();
        };
        $peers = [self::peer(), self::peer()];
        self::assertSame([true, true], Crossing::run($peers, self::redis()->url(), $this->key, $runTasks));
    }

    public function testAProgramWithoutFibersLoadsNothing(): void
    {
        [$url, $key] = [self::redis()->url(), $this->key];
        self::assertSame([false, []], self::peer()->run(fn () => [
            Lock::for($key, $url)->synchronized(fn () => Lock::for($key, $url)->lock(0.01)),
            preg_grep('/^DistLock.EventLoop/', get_declared_classes()),
        ]));
    }

    public function testAFiberOfTheProgramsOwnBlocksAndIsToldOfADeadlock(): void
    {
        [$url, $key, $swoole] = [self::redis()->url(), $this->key, self::SWOOLE];
        $peer = self::peer();
        self::assertFalse($peer->run(function ($peer) use ($url, $key, $swoole) {
            extension_loaded('swoole') || require $swoole;
            ($peer->holder = Lock::for($key, $url))->lock();
            ($fiber = new \Fiber(fn () => Lock::for($key, $url)->lock(0.01)))->start();
            return $fiber->getReturn();
        }));
        $waitForEver = fn () => (new \Fiber(Lock::for($key, $url)->synchronized(...)))->start('time');
        self::assertThrows(DeadlockException::class, fn () => $peer->run($waitForEver));
    }
}
