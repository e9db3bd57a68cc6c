<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\Clock;

/** The smallest event loop: it resumes each Fiber when its stream is readable or its time is up. */
final class Loop
{
    /** @var array<int, array{fiber: \Fiber, stream: ?resource, due: float}> by the Fiber's id */
    private array $waits = [];

    /** Runs each task in a Fiber, until all have ended. */
    public function run(\Closure ...$tasks): void
    {
        \DistLock\suspendWith($this->await(...));
        array_map(fn (\Closure $task) => (new \Fiber($task))->start(), $tasks);
        while ($this->waits) {
            $readable = $this->select();
            foreach ($this->waits as $id => ['fiber' => $fiber, 'due' => $due]) {
                if (isset($readable[$id]) || $due <= Clock::now()) {
                    unset($this->waits[$id]);
                    $fiber->resume();
                }
            }
        }
    }

    public function sleep(float $seconds): void
    {
        $this->await(null, $seconds);
    }

    /** @param ?resource $stream */
    private function await(mixed $stream, float $seconds): void
    {
        [$fiber, $due] = [\Fiber::getCurrent(), Clock::now() + $seconds];
        $this->waits[spl_object_id($fiber)] = ['fiber' => $fiber, 'stream' => $stream, 'due' => $due];
        \Fiber::suspend();
    }

    /** @return array<int, resource> */
    private function select(): array
    {
        $streams = array_filter(array_map(fn (array $wait) => $wait['stream'], $this->waits));
        $microseconds = (int) ceil(1e6 * min(0.5, max(0, min(array_column($this->waits, 'due')) - Clock::now())));
        if (!$streams) {
            usleep($microseconds);
            return [];
        }
        // A signal makes it fail.
        return @stream_select($streams, $none, $none, 0, $microseconds) ? $streams : [];
    }
}
