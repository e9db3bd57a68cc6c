<?php

declare(strict_types=1);

// Runs the given number of cycles on the Redis server given, and does nothing else.

[, $url, $cycles] = $argv;
for ($left = (int) $cycles; $left > 0; $left--) {
    $lock = new RedisLock('order:123456', $url);
    $lock->lock();
    $lock->unlock();
}
