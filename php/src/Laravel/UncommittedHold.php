<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use DistLock\Lock;
use Illuminate\Database\Connection;

/**
 * A hold that was taken inside a transaction. Until it is detached it belongs to this process, and has a
 * short lease, so that it ends with the process as the transaction would.
 *
 * @internal
 */
final class UncommittedHold
{
    /** The level of the innermost open transaction whose rollback undoes it. */
    public int $level;

    private readonly float $began;

    private bool $isDetached = false;

    /** @param string $id tells its lock from all others */
    public function __construct(
        public readonly string $id,
        #[\SensitiveParameter] public readonly string $token,
        public readonly Connection $connection,
        private readonly Lock $lock,
        private readonly float $seconds,
    ) {
        $this->level = $connection->transactionLevel();
        $this->began = hrtime(true) / 1e9;
    }

    /** Gives it the rest of the time that was asked for. */
    public function detach(): void
    {
        if ($this->isDetached) {
            return;
        }
        $left = $this->seconds - (hrtime(true) / 1e9 - $this->began);
        $left > DistLockLock::SHORTEST_LEASE ? $this->lock->detach($left) : $this->lock->unlock();
        $this->isDetached = true;
    }

    public function release(): bool
    {
        return $this->isDetached ? $this->lock->unlockByToken($this->token) : $this->lock->unlock();
    }
}
