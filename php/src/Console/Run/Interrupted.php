<?php

declare(strict_types=1);

namespace DistLock\Console\Run;

/** A signal came before the command started. */
final class Interrupted extends \RuntimeException
{
    public function __construct(public readonly int $signal)
    {
        parent::__construct("interrupted by signal $signal");
    }
}
