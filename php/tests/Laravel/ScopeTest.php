<?php

declare(strict_types=1);

namespace DistLock\Tests\Laravel;

use DistLock\Laravel\JobScope;
use DistLock\Tests\Support\LaravelApp;
use DistLock\Tests\Support\TestCase;
use Illuminate\Queue\SyncQueue;

final class ScopeTest extends TestCase
{
    public static function octaneOperations(): iterable
    {
        yield ['RequestReceived', 'RequestTerminated'];
        yield ['RequestReceived', 'WorkerErrorOccurred'];
        yield ['TaskReceived', 'TaskTerminated'];
        yield ['TickReceived', 'TickTerminated'];
    }

    /** @dataProvider octaneOperations */
    public function testOctaneEndsOnlyTheHoldsOfTheOperation(string $start, string $end): void
    {
        $app = LaravelApp::create(self::redis()->port);
        [$ofWorker, $leaked] = [self::backend('redis')->lock("$this->key-worker"), $this->plainLock()];
        $ofWorker->lock();

        $app['events']->dispatch("Laravel\\Octane\\Events\\$start");
        $leaked->lock();
        $handedOver = $app['cache']->lock($this->key, 60);
        self::assertTrue($handedOver->get());
        $app['events']->dispatch("Laravel\\Octane\\Events\\$end");

        self::assertSame([false, true, true], [$leaked->isLocked(), $ofWorker->unlock(), $handedOver->release()]);
    }

    public function testAJobLosesWhatItStillHoldsOnceThatIsTurnedOn(): void
    {
        $app = LaravelApp::create(self::redis()->port);
        $lock = $this->plainLock();
        $app->instance('job', new class ($lock) {
            public function __construct(private $lock)
            {
            }

            public function fire($job, $fails): void
            {
                $this->lock->lock();
                $fails && throw new \DomainException();
            }
        });
        $queue = new SyncQueue();
        $queue->setContainer($app);

        $queue->push('job', false);
        self::assertTrue($lock->unlock());

        $app['events']->subscribe(JobScope::class);
        $queue->push('job', false);
        self::assertFalse($lock->isLocked());
        self::assertThrows(\DomainException::class, fn () => $queue->push('job', true));
        self::assertFalse($lock->isLocked());
    }
}
