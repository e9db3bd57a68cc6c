<?php

declare(strict_types=1);

namespace DistLock\Laravel;

use Illuminate\Contracts\Cache\CanFlushLocks;

// phpcs:disable PSR1.Classes.ClassDeclaration.MultipleClasses -- only one of the two is ever declared
if (interface_exists(CanFlushLocks::class)) {
    /** Laravel 13 flushes the locks only of a store that has its interface. */
    interface FlushesLocks extends CanFlushLocks
    {
    }
} else {
    /** Before Laravel 13, the repository passes flushLocks() on to any store. */
    interface FlushesLocks
    {
    }
}
