<?php

declare(strict_types=1);

// Where the workers keep their totals. In production, name a directory in memory, such as one under /run.

$directory = getenv('METRICS_DIR') ?: sys_get_temp_dir() . '/distlock-metrics-' . posix_geteuid();
is_dir($directory) || @mkdir($directory, 0700);
return $directory;
