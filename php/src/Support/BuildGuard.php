<?php

declare(strict_types=1);

namespace DistLock\Support;

use DistLock\BackendException;
use DistLock\Lock;
use DistLock\LockException;
use DistLock\Locks;

/**
 * Lets one caller at a time build a cache's missing value. A second build only wastes work, so no failure of the
 * lock ever reaches the caller.
 *
 * @internal
 */
final class BuildGuard
{
    /** A lock's name must not be that of the value, which may be on the same server with the same prefix. */
    private const NAMESPACE = 'cache-build:';

    /** A build may wait for a row that the waiter has locked, so even the command line needs a limit. */
    private const LONGEST_WAIT = 30.0;

    /** How long to leave a failed server alone, or a page would wait out a timeout for each of its values. */
    private const OUTAGE_NANOSECONDS = 5_000_000_000;

    private ?BackendException $outage = null;

    private int|float $outageEnd = 0;

    public function __construct(private readonly Locks $locks)
    {
    }

    /**
     * Returns once the caller may build, or need not. The caller owes a call to leave().
     *
     * @param \Closure(): bool $isSettled looks whether another caller has built meanwhile
     * @param \Closure(LockException): mixed $onUnlocked is called if the caller must build without the lock
     * @return ?Lock held, unless the value is settled or the lock has failed
     */
    public function enter(string $name, \Closure $isSettled, \Closure $onUnlocked): ?Lock
    {
        if ($this->outage !== null && hrtime(true) < $this->outageEnd) {
            $onUnlocked($this->outage);
            return null;
        }
        // A waiter costs less than a build, so none is turned away.
        $lock = $this->locks->for(Limits::token(self::NAMESPACE . $name), maxWaiters: PHP_INT_MAX, reentrant: true);
        $await = static function () use ($lock): bool {
            // As a statement, it throws when the wait runs out.
            $lock->lock(Waits::limit(self::LONGEST_WAIT));
            return true;
        };
        $outcome = $this->attempt(static fn (): bool => $lock->tryLock());
        if ($outcome === false) {
            // Waiters pass the lock on before they look, and so fetch the value together.
            $outcome = $this->attempt($await);
            if ($outcome === true) {
                $this->leave($lock);
                if ($isSettled()) {
                    return null;
                }
                $outcome = $this->attempt($await);
            }
        }
        $held = $outcome === true ? $lock : null;
        $mustBuild = false;
        try {
            $mustBuild = !$isSettled();
        } finally {
            if (!$mustBuild) {
                $this->leave($held);
            }
        }
        if ($mustBuild && $outcome instanceof LockException) {
            $onUnlocked($outcome);
        }
        return $mustBuild ? $held : null;
    }

    public function leave(?Lock $lock): void
    {
        $this->attempt(static fn (): bool => $lock?->unlock() ?? false);
    }

    /** @param \Closure(): bool $call */
    private function attempt(\Closure $call): bool|LockException
    {
        try {
            return $call();
        } catch (BackendException $outage) {
            [$this->outage, $this->outageEnd] = [$outage, (int) hrtime(true) + self::OUTAGE_NANOSECONDS];
            return $outage;
        } catch (LockException $failure) {
            return $failure;
        }
    }
}
