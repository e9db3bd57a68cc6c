<?php

declare(strict_types=1);

// A page of the application.

use DistLock\Lock;

$url = getenv('LOCK_URL') ?: 'file://' . ini_get('distlock.path');
echo Lock::for('example:page', $url)->synchronized(fn (): string => 'Served by ' . getmypid() . "\n", wait: 10.0);
