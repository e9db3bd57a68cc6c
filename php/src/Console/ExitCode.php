<?php

declare(strict_types=1);

namespace DistLock\Console;

/** From 64 up they follow sysexits.h, which few commands use for themselves. */
enum ExitCode: int
{
    case Success = 0;
    case Warnings = 1;
    case Usage = 64;
    case Unavailable = 69;
    case Internal = 70;
    case Busy = 75;
    case Lost = 76;
    case Unsupported = 78;
}
