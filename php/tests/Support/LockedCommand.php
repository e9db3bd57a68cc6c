<?php

declare(strict_types=1);

namespace DistLock\Tests\Support;

use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Command\LockableTrait;

final class LockedCommand extends Command
{
    use LockableTrait {
        lock as public;
        release as public;
    }
}
