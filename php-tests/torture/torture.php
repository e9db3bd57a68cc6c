<?php

declare(strict_types=1);

use DistLock\Torture\{Run, Settings};

require __DIR__ . '/bootstrap.php';

try {
    exit((new Run(Settings::fromArguments(array_slice($argv, 1))))->execute() ? 0 : 1);
} catch (ValueError $error) {
    fwrite(STDERR, "torture: {$error->getMessage()}\n");
    exit(2);
}
