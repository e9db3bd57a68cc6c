--TEST--
Renewal spreads a hold won on a bare majority to the nodes that came back
--ENV--
NEEDS=quorum
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$minority = array_slice($backend->stores, 0, intdiv(count($backend->stores), 2));
$lock = $backend->lock('key', ttl: Clock::scaled(2), renew: true);

array_map(fn ($node) => $node->kill(), $minority);
$lock->lock();
array_map(fn ($node) => $node->start(), $minority);
Clock::until(
    fn () => array_unique($backend->eachStore(fn ($node) => $node->get($backend->nameOf('key')))) === [$lock->token()],
    'the hold to reach every node',
);

$backend->stores[count($minority)]->restart();
Expect::false($backend->remoteLock('key')->tryLock());
Expect::true($lock->unlock());
echo "done\n";
?>
--EXPECT--
done
