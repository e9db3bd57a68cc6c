<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Scope;
use Illuminate\Contracts\Events\Dispatcher;

/** Releases what a request, task or tick of an Octane worker still holds at its end, as PHP-FPM would. */
final class OctaneScope
{
    private const EVENTS = 'Laravel\\Octane\\Events\\';

    private ?Scope $scope = null;

    public function subscribe(Dispatcher $events): void
    {
        foreach (['Request', 'Task', 'Tick'] as $operation) {
            $events->listen(self::EVENTS . "{$operation}Received", $this->open(...));
            $events->listen(self::EVENTS . "{$operation}Terminated", $this->close(...));
        }
        // A request that throws is never terminated.
        $events->listen(self::EVENTS . 'WorkerErrorOccurred', $this->close(...));
    }

    private function open(): void
    {
        $this->close();
        $this->scope = new Scope();
    }

    private function close(): void
    {
        $this->scope?->close();
        $this->scope = null;
    }
}
