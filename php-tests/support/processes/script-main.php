<?php

declare(strict_types=1);

namespace DistLock\Harness;

// Runs a PortableClosure as a whole script: from the request body in FPM, and otherwise from the argument.

require __DIR__ . '/../bootstrap.php';

unserialize(PHP_SAPI === 'fpm-fcgi' ? file_get_contents('php://input') : base64_decode($argv[1]))();
