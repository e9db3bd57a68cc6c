--TEST--
10,000 holds leave the process and Redis nearly idle, are renewed in time, and outlive a flush
--ENV--
NEEDS=large
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redis')->withOptions('grace=' . Clock::scaled(2));
$redis = $backend->stores[0];
$rival = $backend->remoteLock('key 10000');
$lost = 0;
$onLost = function () use (&$lost): void {
    $lost++;
};
$locks = array_map(fn (int $number) => $backend->lock("key $number", onLost: $onLost), range(1, 10000));
array_map(fn ($lock) => $lock->lock(), $locks);

$processorTime = function (int $pid): float {
    $nanoseconds = array_map(fn (string $file) => (int) file_get_contents($file), glob("/proc/$pid/task/*/schedstat"));
    return array_sum($nanoseconds) / 1e9;
};
$used = fn () => [$processorTime(getmypid()), $processorTime($redis->pid())];
[$before, $shortest] = [$used(), INF];
for ($second = 0; $second < 30; $second++) {
    Clock::pass(1);
    $shortest = min($shortest, ...array_map(fn (int $index) => $locks[$index]->remaining(), range(0, 9999, 99)));
}
$shares = array_map(fn (float $start, float $end) => ($end - $start) / 30, $before, $used());
Expect::between(0, Clock::scaled(0.2), max($shares), 'the share of a processor');
Expect::between(17, 30, $shortest, 'a renewal is due with 20 s left');

$redis->flush();
Expect::false($rival->tryLock());
Expect::same([10000, 0], [count(array_filter($locks, fn ($lock) => $lock->isHeld() && $lock->unlock())), $lost]);
echo "done\n";
?>
--EXPECT--
done
