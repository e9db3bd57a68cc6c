<?php

declare(strict_types=1);

namespace DistLock\Tests\EventLoop;

use DistLock\EventLoop\Revolt;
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
        Revolt::install();
    }

    protected function tearDown(): void
    {
        \DistLock\suspendWith(null);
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
        $holder = self::backend($backend)->remoteLock($this->key);
        $holder->lock();
        $lock = $this->plainLock($backend);
        self::assertFalse($lock->lock(0.02));
        EventLoop::delay(0.02, fn () => self::assertTrue($holder->unlock()));
        self::assertTrue($lock->lock() && $lock->unlock());
    }
}
