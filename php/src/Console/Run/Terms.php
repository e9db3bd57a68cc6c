<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

/** How a lock is to be taken and held. Times are seconds. */
final class Terms
{
    /**
     * @param float $grace from TERM to KILL
     * @param bool $isSessionLock whether the lock lasts only as long as a database session
     */
    public function __construct(
        public readonly ?float $wait,
        public readonly bool $isShared,
        public readonly ?float $maxHold,
        public readonly bool $hasMinHold,
        public readonly float $grace,
        public readonly bool $isSessionLock,
    ) {
    }
}
