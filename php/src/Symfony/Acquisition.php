<?php

declare(strict_types=1);

namespace DistLock\Symfony;

use DistLock\Lock;
use DistLock\Support\LockSource;
use DistLock\TimeoutException;

/**
 * Symfony's way to acquire: uncounted, and on a held lock a change between reader and writer.
 *
 * @internal
 */
final class Acquisition
{
    public static function run(LockSource $source, Lock $lock, bool $shared, ?float $wait): bool
    {
        try {
            if ($lock->holdCount() > 0) {
                return !$source->hasReaders() || ($shared ? $lock->demote() : $lock->promote($wait));
            }
            // Where there are no readers, Symfony's own stores also give the stronger lock.
            if ($shared && $source->hasReaders()) {
                return $wait === 0.0 ? $lock->tryLockShared() : $lock->lockShared($wait);
            }
            return $wait === 0.0 ? $lock->tryLock() : $lock->lock($wait);
        } catch (TimeoutException) {
            return false;
        }
    }
}
