<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Queue\Events\WorkerStopping;
use Illuminate\Queue\Worker;

/**
 * The last moment of a queue worker whose job ran out of time. It then sends itself SIGKILL.
 *
 * @internal
 */
final class JobTimeout
{
    /** Laravel 8 lacks it. */
    private const TIMED_OUT = 'Illuminate\\Queue\\Events\\JobTimedOut';

    /** @param \Closure(): void $listener */
    public static function listen(Dispatcher $events, \Closure $listener): void
    {
        $events->listen(self::TIMED_OUT, $listener);
        // Without that event, only a kill stops a worker with this status.
        $events->listen(WorkerStopping::class, static function (WorkerStopping $event) use ($listener): void {
            if ($event->status === Worker::EXIT_ERROR && !class_exists(self::TIMED_OUT)) {
                $listener();
            }
        });
    }
}
