<?php

declare(strict_types=1);

namespace DistLock\Console;

/** From 64 to 78 they follow sysexits.h, which few commands use for themselves. The last two are a shell's. */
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
    case NotExecutable = 126;
    case NotFound = 127;
}
