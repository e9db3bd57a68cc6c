--TEST--
Expired results leave nothing behind
--ENV--
NEEDS=once large
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Records};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
// A server that waits for its disk, or a quorum, would take many minutes for more.
$count = (int) getenv('DISTLOCK_RESULTS') ?: (in_array($backend->name, ['redis', 'memcached'], true) ? 100_000 : 2_000);
for ($number = 0; $number < $count; $number++) {
    $backend->lock("key:$number")->once(fn () => $number, 1);
}
Expect::different([], Records::of($backend));

// Files and rows are removed by later runs, which here leave no record of their own.
$failing = fn () => $backend->lock('later')->once(fn () => throw new DomainException(), 1);
Clock::until(function () use ($backend, $failing): bool {
    array_map(fn () => Expect::throws(DomainException::class, $failing), $backend->has('flush') ? [] : range(1, 50));
    return Records::of($backend) === [];
}, 'the last record to go');
echo "done\n";
?>
--EXPECT--
done
