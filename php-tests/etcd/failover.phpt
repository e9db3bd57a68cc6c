--TEST--
Holds are kept and waits go on when the leader dies, freezes or is cut off
--FILE--
<?php

use DistLock\Harness\{Clock, EtcdClient, EtcdCluster, Expect, Queue};

require __DIR__ . '/../support/bootstrap.php';

$cluster = new EtcdCluster(partitions: true);
$ttl = Clock::scaled(12);
$faults = [
    'killed' => [fn ($member) => $member->kill(), fn ($member) => $member->start()],
    'cut off' => [fn ($member) => $cluster->isolate($member), fn () => $cluster->isolate()],
    'frozen' => [fn ($member) => $member->freeze(), fn ($member) => $member->thaw()],
];
$fence = 0;
foreach ($faults as $fault => [$break, $mend]) {
    [$leader, $second, $third] = $cluster->leaderFirst();
    [$backend, $majority] = [$cluster->backend($leader, $second, $third), $cluster->backend($second, $third)];
    [$holder, $waiter] = [$backend->remoteLock($fault, ttl: $ttl, renew: true), $backend->remoteLock($fault)];
    $newcomer = $backend->remoteLock('other');
    Expect::true($holder->lock() && $holder->fence() > $fence, $fault);
    $fence = $holder->fence();
    if ($fault === 'frozen') {
        // After its first renewal, a hold is on a lease that keep-alives would prolong.
        $certainUntil = Clock::now() + $holder->remaining();
        Clock::until(fn () => Clock::now() + $holder->remaining() > $certainUntil + 1, 'the first renewal');
    }
    $leaseEnd = Clock::now() + $backend->storedLease($ttl);
    Queue::of($backend, $fault)->join($waiter);

    $break($leader);
    $certainUntil = Clock::now() + $holder->remaining();
    Expect::true($newcomer->lock(Clock::patience()) && $newcomer->unlock(), $fault);
    Clock::until(fn () => Clock::now() + $holder->remaining() > $certainUntil + 1, "a renewal, $fault");
    if ($fault === 'frozen') {
        // A leader that wakes revokes each lease that it has seen no keep-alive for.
        Clock::pass($leaseEnd - Clock::now());
        $mend($leader);
        $mend = fn () => null;
        Clock::until(fn () => !$leader->isLeader(), 'the old leader to step down');
        Expect::true($waiter->peer->staysBusy(1));
    }
    Expect::false($majority->canLock($fault), $fault);
    Expect::true($holder->isHeld() && $holder->unlock(), $fault);
    Expect::true($waiter->result() && $waiter->fence() > $fence && $waiter->unlock(), $fault);
    $mend($leader);
    (new EtcdClient($leader->port))->call('kv/range', ['key' => 'eA==']);
}
echo "done\n";
?>
--EXPECT--
done
