<?php

declare(strict_types=1);

require __DIR__ . '/bootstrap.php';

DistLock\Bench\OnceCommand::main();
