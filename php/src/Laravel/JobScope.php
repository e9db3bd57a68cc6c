<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Scope;
use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Queue\Events\JobExceptionOccurred;
use Illuminate\Queue\Events\JobProcessed;
use Illuminate\Queue\Events\JobProcessing;

/** Releases what a queued job still holds at its end. Turn it on with Event::subscribe(JobScope::class). */
final class JobScope
{
    /** @var \WeakMap<object, Scope> by job, since one may run another on the "sync" connection */
    private \WeakMap $scopes;

    public function __construct()
    {
        $this->scopes = new \WeakMap();
    }

    public function subscribe(Dispatcher $events): void
    {
        $events->listen(JobProcessing::class, $this->open(...));
        $events->listen([JobProcessed::class, JobExceptionOccurred::class], $this->close(...));
        JobTimeout::listen($events, $this->closeAll(...));
    }

    private function open(JobProcessing $event): void
    {
        $this->scopes[$event->job] = new Scope();
    }

    private function close(JobProcessed|JobExceptionOccurred $event): void
    {
        // A job on the "sync" connection may have locked inside its caller's transaction.
        Transactions::releaseRolledBack();
        Transactions::detachAll();
        ($this->scopes[$event->job] ?? null)?->close();
    }

    private function closeAll(): void
    {
        foreach ($this->scopes as $scope) {
            $scope->close();
        }
    }
}
