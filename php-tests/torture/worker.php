<?php

declare(strict_types=1);

require __DIR__ . '/bootstrap.php';

$worker = unserialize(base64_decode($argv[1]));
PHP_SAPI === 'cli' ? $worker->run() : $worker->serveRequest((int) $argv[2]);
