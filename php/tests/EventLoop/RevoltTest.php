<?php

declare(strict_types=1);

namespace DistLock\Tests\EventLoop;

use DistLock\EventLoop\Revolt;
use DistLock\Tests\Support\Crossing;
use DistLock\Tests\Support\TestCase;
use Revolt\EventLoop;

/**
 * Only Debian sid has Revolt, so this runs in the stage "revolt".
 *
 * @group revolt
 */
final class RevoltTest extends TestCase
{
    protected function setUp(): void
    {
        parent::setUp();
        require_once 'Revolt/EventLoop/autoload.php';
    }

    protected function tearDown(): void
    {
        // Undoes an install().
        require __DIR__ . '/../../bootstrap.php';
        self::assertSame([], EventLoop::getIdentifiers(), 'callbacks left in the loop');
    }

    public static function backends(): iterable
    {
        return self::backendsWith('');
    }

    /** @dataProvider backends */
    public function testFibersThatShareAnObjectTakeTurns(string $backend): void
    {
        [$lock, $counter] = [$this->plainLock($backend), 0];
        $increment = function () use (&$counter): void {
            $read = $counter;
            $suspension = EventLoop::getSuspension();
            EventLoop::delay(0.001, fn () => $suspension->resume());
            $suspension->suspend();
            $counter = $read + 1;
        };
        foreach (range(1, 10) as $_) {
            EventLoop::queue(fn () => $lock->synchronized($increment));
        }
        EventLoop::run();
        self::assertSame(10, $counter);
    }

    /** @dataProvider backends */
    public function testTheLoopRunsWhileTheMainScriptWaits(string $backend): void
    {
        Revolt::install();
        $holder = self::backend($backend)->remoteLock($this->key);
        $holder->lock();
        $lock = $this->plainLock($backend);
        self::assertFalse($lock->lock(0.02));
        EventLoop::delay(0.02, fn () => self::assertTrue($holder->unlock()));
        self::assertTrue($lock->lock() && $lock->unlock());
    }

    public function testWaitsSuspendWithNoSetUp(): void
    {
        $runTasks = function ($hold, $wait) {
            require_once 'Revolt/EventLoop/autoload.php';
            $yield = function () {
                $suspension = EventLoop::getSuspension();
                EventLoop::delay(0.002, fn () => $suspension->resume());
                $suspension->suspend();
            };
            EventLoop::queue($hold, $yield);
            EventLoop::queue($wait, $yield);
            EventLoop::run();
        };
        $peers = [self::peer(), self::peer()];
        self::assertSame([true, true], Crossing::run($peers, self::redis()->url(), $this->key, $runTasks));
    }

    public function testTheMainScriptSuspendsOnceItHasAwaitedSomething(): void
    {
        [$holder, $waiter, $main] = [$this->plainLock('file'), $this->plainLock('file'), EventLoop::getSuspension()];
        EventLoop::queue(fn () => $main->resume($holder->lock()));
        self::assertTrue($main->suspend());
        EventLoop::delay(0.02, fn () => self::assertTrue($holder->unlock()));
        self::assertTrue($waiter->lock() && $waiter->unlock());
        EventLoop::run();
    }

    /**
     * @testWith [false]
     *           [true]
     */
    public function testATaskInAReusedFiberWaitsForTheOneBefore(bool $sharesTheObject): void
    {
        $first = $this->plainLock('file');
        $second = $sharesTheObject ? $first : $this->plainLock('file');
        [$fibers, $steps] = [[], []];
        EventLoop::queue(function () use ($first, &$fibers, &$steps) {
            $fibers[] = \Fiber::getCurrent();
            $first->lock();
            EventLoop::delay(0.02, function () use ($first, &$steps) {
                $steps[] = $first->unlock() ? 'released' : 'not held';
            });
        });
        EventLoop::queue(function () use ($second, &$fibers, &$steps) {
            $fibers[] = \Fiber::getCurrent();
            $steps[] = $second->synchronized(fn () => $second->synchronized(fn () => 'entered'));
        });
        EventLoop::run();
        self::assertSame(...$fibers);
        self::assertSame(['released', 'entered'], $steps);
    }

    public function testAFiberThatATaskDrivesItselfIsNotSuspended(): void
    {
        ($holder = $this->plainLock())->lock();
        $fiber = new \Fiber(fn () => $this->plainLock()->lock(0.02));
        EventLoop::queue(fn () => self::assertSame([null, true], [$fiber->start(), $fiber->isTerminated()]));
        EventLoop::run();
        self::assertSame([false, true], [$fiber->getReturn(), $holder->unlock()]);
    }
}
