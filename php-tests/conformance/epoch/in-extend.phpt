--TEST--
A node gets its hold back while the owner waits in extend() for the silent ones
--ENV--
NEEDS=quorum flush
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=60&timeout=600');
$holder = $backend->remoteLock('key', ttl: 600, token: 'chosen');
$holder->lock();
Clock::until(fn () => array_unique($backend->eachStore(fn ($store) => $store->get('lock:key'))) === ['chosen'], 'all');
[$forgetful, $silent] = [$backend->stores[0], array_slice($backend->stores, intdiv(count($backend->stores), 2))];
array_map(fn ($store) => $store->freeze(), $silent);
$holder->begin('extend', 1200);
Expect::true($holder->peer->staysBusy(0.1));

$forgetful->flush();
Clock::until(fn () => $forgetful->get('lock:key') === 'chosen', 'the reclaim');
array_map(fn ($store) => $store->thaw(), $silent);
Expect::true($holder->result() && $holder->unlock());
echo "done\n";
?>
--EXPECT--
done
