<?php

declare(strict_types=1);

namespace DistLock\Symfony\Bundle;

use DistLock\Event;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpKernel\DataCollector\DataCollector;
use Symfony\Component\HttpKernel\DataCollector\LateDataCollectorInterface;

/** Gives the profiler what happened to the locks of a request. */
final class LockCollector extends DataCollector implements LateDataCollectorInterface
{
    /** A command may run for days. The totals go on counting. */
    private const MOST_EVENTS = 1000;

    /** The types that end an acquire, and so carry its wait. */
    private const ACQUIRES = ['acquired', 'busy', 'timeout', 'shed'];

    private ?\Closure $listener = null;

    /** @var ?callable(Event): mixed */
    private mixed $previous = null;

    public function __construct()
    {
        $this->reset();
    }

    /** @internal */
    public function listen(): void
    {
        $this->listener = function (Event $event): void {
            $this->record($event);
            if ($this->previous !== null) {
                ($this->previous)($event);
            }
        };
        $this->previous = \DistLock\listen($this->listener);
    }

    /** @internal */
    public function stopListening(): void
    {
        $current = \DistLock\listen($this->previous);
        if ($current !== $this->listener) {
            // The application has set a listener since, which stays.
            \DistLock\listen($current);
        }
    }

    /** The events are recorded as they come. */
    public function collect(Request $request, Response $response, ?\Throwable $exception = null): void
    {
    }

    /** With this method the profiler takes its copy at the very end, when the session's lock has been released. */
    public function lateCollect(): void
    {
    }

    public function getName(): string
    {
        return 'distlock';
    }

    public function reset(): void
    {
        $this->data = ['events' => [], 'counts' => [], 'waited' => 0.0];
    }

    /** @return list<array<string, mixed>> the properties of each of the first events */
    public function getEvents(): array
    {
        return $this->data['events'];
    }

    /** @return array<string, int> by type of event */
    public function getCounts(): array
    {
        return $this->data['counts'];
    }

    /** The seconds that all acquires took together. */
    public function getWaited(): float
    {
        return $this->data['waited'];
    }

    private function record(Event $event): void
    {
        $isAcquire = in_array($event->type, self::ACQUIRES, true);
        $this->data['counts'][$event->type] = ($this->data['counts'][$event->type] ?? 0) + 1;
        $this->data['waited'] += $isAcquire ? $event->waited : 0.0;
        if (count($this->data['events']) < self::MOST_EVENTS) {
            $this->data['events'][] = ['isAcquire' => $isAcquire] + get_object_vars($event);
        }
    }
}
