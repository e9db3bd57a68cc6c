--TEST--
A quorum's nodes restart one after another, and the holder keeps its lock
--ENV--
NEEDS=quorum flush
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=60');
[$holder, $other] = [$backend->lock('key', ttl: 600, token: 'chosen'), $backend->lock('other')];
$holder->lock();
foreach ($backend->stores as $index => $store) {
    $store->restart();
    $index > 0 || Expect::true($other->tryLock() && $other->waited() < 50 && $other->unlock(), 'a majority is settled');
    Clock::until(fn () => $store->get('lock:key') === 'chosen', "the reclaim on node $index");
}
Expect::true($holder->unlock());
echo "done\n";
?>
--EXPECT--
done
