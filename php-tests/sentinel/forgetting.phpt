--TEST--
A holder keeps its lock when its master comes back empty, or a replica that lagged replaces it
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$faults = [
    'empty' => fn (SentinelGroup $group) => $group->master()->restart(),
    'dead' => fn (SentinelGroup $group) => $group->killMaster(),
    'silent' => fn (SentinelGroup $group) => [$group->master()->freeze(), $group->failOver()],
    'deposed, and alive' => fn (SentinelGroup $group) => $group->failOver(),
];
foreach ($faults as $what => $fault) {
    $group = new SentinelGroup();
    [$master, $replica] = $group->nodes;
    $backend = (new Backend('sentinel', [$group->url()], [$group]))->withOptions('grace=' . Clock::scaled(2));
    [$writer, $reader] = [$backend->lock('written', ttl: 600), $backend->lock('read', ttl: 600)];
    [$rival, $waiter] = [$backend->remoteLock('written'), $backend->remoteLock('read')];

    // The replica loses its link, and cannot log in again.
    $replica->call('CONFIG', 'SET', 'masterauth', 'wrong');
    $master->call('CLIENT', 'KILL', 'TYPE', 'replica');
    Expect::true($writer->tryLock() && $reader->tryLockShared(), $what);
    $fence = $writer->fence();
    Expect::same([], $replica->keys(), $what);
    $isAlive = $what === 'deposed, and alive';
    $isAlive || $waiter->beginWait('lock', Clock::patience());

    $fault($group);
    Expect::false($rival->tryLock(), $what);
    Expect::same($writer->token(), $group->get('lock:written'), $what);
    $isAlive && $waiter->beginWait('lock', Clock::patience());
    Expect::true($waiter->peer->staysBusy(0) && $reader->unlock() && $waiter->result() && $waiter->unlock(), $what);
    Expect::true($writer->unlock() && $rival->tryLock() && $rival->fence() > $fence && $rival->unlock(), $what);
}
echo "done\n";
?>
--EXPECT--
done
