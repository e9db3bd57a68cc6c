<?php

declare(strict_types=1);

require __DIR__ . '/bootstrap.php';

unserialize(base64_decode($argv[1]))->run();
