<?php

declare(strict_types=1);

namespace DistLock\Testing;

// Runs a PortableClosure as a whole script: from the argument in the CLI, from the request body in FPM.

require __DIR__ . '/bootstrap.php';

unserialize(PHP_SAPI === 'cli' ? base64_decode($argv[1]) : file_get_contents('php://input'))();
