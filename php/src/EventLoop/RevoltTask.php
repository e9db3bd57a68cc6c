<?php

declare(strict_types=1);

namespace DistLock\EventLoop;

/**
 * Makes each callback of Revolt's loop an owner of its own, although Revolt runs one after another in the same Fiber.
 *
 * It lives in a FiberLocal, which Revolt clears when a callback ends.
 *
 * @internal
 */
final class RevoltTask
{
    /** @param \WeakReference<\Fiber> $fiber */
    public function __construct(private readonly \WeakReference $fiber)
    {
    }

    public function __destruct()
    {
        // If its Fiber is being collected, another one is running.
        if (\Fiber::getCurrent() !== null && \Fiber::getCurrent() === $this->fiber->get()) {
            \DistLock\endTask();
        }
    }
}
