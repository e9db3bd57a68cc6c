<?php

declare(strict_types=1);

namespace DistLock\Testing;

/**
 * What a fake lock knows of the hold that it is inside.
 *
 * @internal
 */
final class FakeEntry
{
    public int $count = 1;

    public bool $isLost = false;

    public bool $isOnLostCalled = false;

    public bool $isLossTold = false;

    /** @var ?\WeakReference<\Fiber> null outside any Fiber */
    private readonly ?\WeakReference $fiber;

    /** @param bool $isAttached it was resumed with its token, so it does not end with the object */
    public function __construct(public readonly FakeHold $hold, public readonly bool $isAttached = false)
    {
        $fiber = \Fiber::getCurrent();
        $this->fiber = $fiber === null ? null : \WeakReference::create($fiber);
    }

    /** Notes that the program is being told of the loss. True if this is the first time. */
    public function tell(): bool
    {
        return !$this->isLossTold && $this->isLossTold = true;
    }

    public function fiber(): ?\Fiber
    {
        return $this->fiber?->get();
    }

    public function hasFiberEnded(): bool
    {
        return $this->fiber !== null && $this->fiber()?->isTerminated() !== false;
    }

    public function isOfThisFiber(): bool
    {
        $fiber = \Fiber::getCurrent();
        return $fiber === null ? $this->fiber === null : $this->fiber?->get() === $fiber;
    }
}
