<?php

declare(strict_types=1);

namespace DistLock\Transaction;

/**
 * For a step of cleaning up, which fails when the connection is gone and then has nothing left to do.
 *
 * @internal
 */
final class Quietly
{
    /**
     * @param \Closure(): mixed $step
     * @return bool whether it succeeded
     */
    public static function run(\Closure $step): bool
    {
        try {
            @$step();
            return true;
        } catch (\Exception) {
            return false;
        }
    }
}
