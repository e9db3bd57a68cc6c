<?php

declare(strict_types=1);

namespace DistLock\Harness;

/** The smallest event loop that DistLock\suspendWith() works with. */
final class EventLoop
{
    /** How often a wait has suspended a Fiber. */
    public int $suspensions = 0;

    /** @var array<int, array{\Fiber, resource|null, float}> by Fiber: its stream, and when it is due */
    private array $sleepers = [];

    public function __construct()
    {
        \DistLock\suspendWith(function ($stream, float $seconds): void {
            $this->suspensions++;
            $this->sleep($seconds, $stream);
        });
    }

    /** Runs $work until it first waits. */
    public function spawn(callable $work): \Fiber
    {
        $fiber = new \Fiber($work);
        $fiber->start();
        return $fiber;
    }

    /** @param resource|null $stream ends the sleep once it is readable */
    public function sleep(float $seconds, $stream = null): void
    {
        $fiber = \Fiber::getCurrent();
        if ($fiber === null) {
            $this->spawn(function () use ($seconds, $stream, &$isOver): void {
                $this->sleep($seconds, $stream);
                $isOver = true;
            });
            while (!$isOver) {
                $this->tick();
            }
            return;
        }
        $this->sleepers[spl_object_id($fiber)] = [$fiber, $stream, Clock::now() + $seconds];
        unset($fiber);
        \Fiber::suspend();
    }

    /** Runs until no Fiber is left. */
    public function run(): void
    {
        while ($this->sleepers) {
            $this->tick();
        }
    }

    public function runUntil(callable $condition, string $what): void
    {
        Clock::until(function () use ($condition) {
            $this->sleep(0.005);
            return $condition();
        }, $what);
    }

    /** The loop never resumes the Fiber again, and drops its reference to it. */
    public function forget(\Fiber $fiber): void
    {
        unset($this->sleepers[spl_object_id($fiber)]);
    }

    private function tick(): void
    {
        $ready = array_filter(array_map(fn (array $sleeper) => $sleeper[1], $this->sleepers));
        $microseconds = (int) ceil(1e6 * max(0, min(array_column($this->sleepers, 2)) - Clock::now()));
        if ($ready) {
            [$write, $except] = [null, null];
            // A signal ends it with a warning.
            @stream_select($ready, $write, $except, 0, $microseconds) === false && $ready = [];
        } else {
            usleep($microseconds);
        }
        $now = Clock::now();
        foreach ($this->sleepers as $id => $sleeper) {
            if ((isset($ready[$id]) || $sleeper[2] <= $now) && ($this->sleepers[$id] ?? null) === $sleeper) {
                unset($this->sleepers[$id]);
                $sleeper[0]->resume();
            }
        }
    }
}
