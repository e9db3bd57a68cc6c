<?php

declare(strict_types=1);

require __DIR__ . '/../support/bootstrap.php';

foreach (glob(__DIR__ . '/src/*.php') as $file) {
    require $file;
}
