--TEST--
Table: contention raises no SQL error, expired rows go away, and fences rise all the while
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Peer};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('mysql-table')->withOptions('timeout=30');
$pdo = $backend->stores[0]->pdo();
$kept = $backend->lock('kept', ttl: INF);
$kept->lock();
$rows = array_map(fn ($index) => "(UNHEX(SHA2('old $index', 256)), 'old', '', '', '2001-01-01', 0)", range(1, 600));
$pdo->exec('INSERT INTO locks VALUES ' . implode(',', $rows));
$old = fn () => $pdo->query("SELECT COUNT(*) FROM locks WHERE name = 'old'")->fetchColumn();

$peers = array_map(fn () => new Peer(), range(1, 8));
foreach ($peers as $peer) {
    $peer->begin(function () use ($backend) {
        $fences = [];
        foreach (range(1, 60) as $round) {
            $lock = $backend->lock('hot', retryInterval: 0.002);
            $lock->synchronized(function () use ($lock, &$fences) {
                $fences[hrtime(true)] = $lock->fence();
            });
            $backend->lock('old ' . mt_rand(1, 600))->synchronized(fn () => null);
        }
        return $fences;
    });
}
$fences = array_replace(...array_map(fn ($peer) => $peer->result(), $peers));
ksort($fences);
$rising = array_unique($fences);
asort($rising);
Expect::same($rising, $fences);
Clock::until(function () use ($backend, $old) {
    array_map(fn () => $backend->lock('hot')->synchronized(fn () => null), range(1, 100));
    return $old() === 0;
}, 'the expired rows to be pruned');

// A counter that is ahead of the clock still rises.
$kept->fence();
$kept->unlock();
$pdo->exec("UPDATE locks SET counter = 4000000000000000000 WHERE name = 'kept'");
Expect::same(4000000000000000001, $kept->synchronized(fn () => $kept->fence()));
echo "done\n";
?>
--EXPECT--
done
