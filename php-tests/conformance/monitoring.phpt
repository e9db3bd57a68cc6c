--TEST--
listen() and stats() report acquires, refusals, timeouts, waits and losses
--FILE--
<?php

use DistLock\Event;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$name = ['sentinel' => 'redis', 'cluster' => 'redis', 'memcached-quorum' => 'memcached'][$backend->name]
    ?? $backend->name;
$events = [];
DistLock\listen(function (Event $event) use (&$events): void {
    $events[] = $event;
});
[$lock, $rival] = [$backend->lock('hot'), $backend->remoteLock('hot')];

$backend->lock('quiet')->synchronized(fn ($quiet) => $quiet->synchronized(fn () => Clock::pass(0.05)));
$rival->lock();
Expect::false($lock->tryLock() || $lock->lock(0.1));
$rival->unlock();
$lock->lock();
$backend->wipe();
Clock::until(fn () => !$lock->isHeld(), 'the loss');
$lock->unlock();

Expect::same(['acquired', 'released', 'busy', 'timeout', 'acquired', 'lost'], array_column($events, 'type'));
Expect::same(['quiet', 'quiet', 'hot', 'hot', 'hot', 'hot'], array_column($events, 'key'));
Expect::same([$name], array_unique(array_column($events, 'backend')));
[$acquired, $released, $busy, $timeout, $reacquired, $lost] = $events;
Expect::same([1, 0.0, 1], [$acquired->attempts, $acquired->held, $busy->attempts]);
Expect::between(0.05, Clock::patience(), $released->held);
Expect::between(0.1, Clock::patience(), $timeout->waited);

$stats = DistLock\stats();
$totals = $stats['backends'][$name];
$waits = [$acquired, $busy, $timeout, $reacquired];
$counts = ['acquired' => 2, 'busy' => 1, 'timeout' => 1, 'released' => 1, 'lost' => 1, 'error' => 0];
Expect::same($counts, array_intersect_key($totals, $counts));
Expect::same(array_sum(array_column($waits, 'attempts')), $totals['attempts']);
Expect::between(-1e-6, 1e-6, array_sum(array_column($waits, 'waited')) - $totals['waited']);
Expect::between(-1e-6, 1e-6, $released->held + $lost->held - $totals['held']);
Expect::same([4, $totals['waited']], [$stats['waits']['count'], $stats['waits']['sum']]);
foreach ($stats['waits']['buckets'] as $bound => $count) {
    $within = array_filter($waits, fn (Event $event) => $bound === '+Inf' || $event->waited <= $bound);
    Expect::same(count($within), $count, "up to $bound s");
}
Expect::same([['key' => 'hot', 'backend' => $name, 'count' => 2]], $stats['contended']);

DistLock\listen(fn (Event $event) => throw new DomainException($event->type));
Expect::throws(DomainException::class, $backend->lock('other')->tryLock(...), 'acquired');
Expect::true($backend->remoteLock('other')->tryLock(), 'a listener that throws leaks no lock');
DistLock\listen(null);
echo "done\n";
?>
--EXPECT--
done
