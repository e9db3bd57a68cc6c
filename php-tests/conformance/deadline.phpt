--TEST--
A bounded wait ends at its deadline, whatever the retry interval
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$holder = $backend->remoteLock('key');
$holder->lock();
$lock = $backend->lock('key', retryInterval: 30);

// A busy machine can make any wait late, but only a wrong deadline makes all of them late.
Clock::until(function () use ($lock) {
    try {
        $took = Clock::measure(fn () => Expect::false($lock->lock(0.13)));
    } catch (BackendException $late) {
        Expect::true(str_contains($late->getMessage(), 'timed out'), $late->getMessage());
        return false;
    }
    Expect::between(0.13, INF, $took);
    return $took < 0.13 + Clock::scaled(0.015);
}, 'a wait that ends on time');
echo "done\n";
?>
--EXPECT--
done
