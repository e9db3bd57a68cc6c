<?php

declare(strict_types=1);

// Prints the nanoseconds of a cycle on the shared-memory lock in the directory given: on one object, then on new ones.

const CYCLES = 200_000;

$lock = new CacheLock('order:123456', $argv[1], memory: true);
$lock->lock();
$lock->unlock();

$start = hrtime(true);
for ($cycle = 0; $cycle < CYCLES; $cycle++) {
    $lock->lock();
    $lock->unlock();
}
$middle = hrtime(true);
for ($cycle = 0; $cycle < CYCLES; $cycle++) {
    $lock = new CacheLock('order:123456', $argv[1], memory: true);
    $lock->lock();
    $lock->unlock();
}
echo json_encode([($middle - $start) / CYCLES, (hrtime(true) - $middle) / CYCLES]);
