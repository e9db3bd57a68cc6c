<?php

declare(strict_types=1);

namespace DistLock\Torture;

use DistLock\Harness\Clock;

/** The smallest event loop: it resumes each Fiber when its stream is readable or its time is up. */
final class Loop
{
    /** @var array<int, array{fiber: ?\Fiber, stream: ?resource, due: float}> by the Fiber's id, or 0 */
    private array $waits = [];

    /** @var array<int, int> by the Fiber's id, or 0: how many more times it may wait before it is cancelled */
    private array $waitsLeft = [];

    /** Runs each task in a Fiber, until all have ended. */
    public function run(\Closure ...$tasks): void
    {
        \DistLock\suspendWith($this->await(...));
        array_map(fn (\Closure $task) => (new \Fiber($task))->start(), $tasks);
        while ($this->waits) {
            $readable = $this->select();
            foreach ($this->waits as $id => ['fiber' => $fiber, 'due' => $due]) {
                if (isset($readable[$id]) || $due <= Clock::now()) {
                    $fiber->resume();
                }
            }
        }
    }

    public function sleep(float $seconds): void
    {
        $this->await(null, $seconds);
    }

    /** Throws Cancelled into $call at the end of its last wait. Outside a Fiber, those waits block. */
    public function cancelling(\Closure $call, int $waits): mixed
    {
        $id = self::fiberId();
        $this->waitsLeft[$id] = $waits;
        $id || \DistLock\suspendWith($this->await(...));
        try {
            return $call();
        } finally {
            $id || \DistLock\suspendWith(null);
            unset($this->waitsLeft[$id]);
        }
    }

    private static function fiberId(): int
    {
        return \Fiber::getCurrent() ? spl_object_id(\Fiber::getCurrent()) : 0;
    }

    /** @param ?resource $stream */
    private function await(mixed $stream, float $seconds): void
    {
        $id = self::fiberId();
        $this->waits[$id] = ['fiber' => \Fiber::getCurrent(), 'stream' => $stream, 'due' => Clock::now() + $seconds];
        $id ? \Fiber::suspend() : $this->select();
        unset($this->waits[$id]);
        if (isset($this->waitsLeft[$id]) && --$this->waitsLeft[$id] === 0) {
            throw new Cancelled();
        }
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
