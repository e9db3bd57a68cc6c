--TEST--
Watching many holds costs a few requests, and finds a deleted key
--FILE--
<?php

use DistLock\Harness\{Clock, EtcdCluster, Expect};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new EtcdCluster(1, election: 0.5);
[$backend, $etcd] = [$cluster->backend(), $cluster->client()];
$reads = function () use ($cluster): int {
    $metrics = file_get_contents("http://127.0.0.1:$cluster->port/metrics");
    preg_match_all('/^grpc_server_started_total\S+"(?:Range|Txn)"\S+ (\d+)/m', $metrics, $all);
    return array_sum($all[1]);
};
$locks = array_map(fn (int $number) => $backend->lock("key-$number", ttl: 300), range(0, 249));
array_map(fn ($lock) => Expect::true($lock->tryLock()), $locks);
$lost = fn () => array_keys(array_filter($locks, fn ($lock) => $lock->remaining() === 0.0));
// Each hold writes its note once it is a second old.
Clock::until(function () use ($reads) {
    $before = $reads();
    Clock::pass(1.2);
    return $reads() - $before <= 4;
}, 'one request for each look');
Expect::same([], $lost());

[$since, $before] = [Clock::now(), $reads()];
foreach ([0, 177, 249] as $count => $number) {
    $etcd->delete("key-$number/");
    Clock::until(fn () => count($lost()) > $count, 'the loss', Clock::scaled(5));
}
Expect::between(3, 4 + 10 * (Clock::now() - $since), $reads() - $before);
Expect::same([0, 177, 249], $lost());
foreach ($locks as $number => $lock) {
    $lock->remaining() === 0.0 ? Expect::lost($lock) : Expect::true($lock->unlock(), "$number");
}
echo "done\n";
?>
--EXPECT--
done
