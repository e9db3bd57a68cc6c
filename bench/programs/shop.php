<?php

declare(strict_types=1);

// The two pages of the flash sale. Each logs its outcome, and the milliseconds since the request was sent.

$outcome = 'viewed';
if ($_SERVER['PAGE'] === 'buy') {
    $stock = new RedisLock('stock', maxWaiters: $_SERVER['MAX_WAITERS'] === '' ? null : (int) $_SERVER['MAX_WAITERS']);
    try {
        $stock->synchronized(fn () => usleep((int) $_SERVER['SALE_MICROSECONDS']), wait: 30.0);
        $outcome = 'sold';
    } catch (DistLock\OverloadedException) {
        $outcome = 'shed';
    }
}
$milliseconds = (hrtime(true) - (int) $_SERVER['SENT']) / 1e6;
file_put_contents($_SERVER['LOG'], "$outcome $milliseconds\n", FILE_APPEND);
