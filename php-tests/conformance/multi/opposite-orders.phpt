--TEST--
Transfers that name the accounts in opposite orders all finish, with a holder killed among them
--FILE--
<?php

use DistLock\MultiLock;
use DistLock\Harness\{Backend, Clock, Expect, Peer, PeerContext, SharedCounter};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$counters = ['a' => new SharedCounter(), 'b' => new SharedCounter(), 'c' => new SharedCounter()];
$doomed = new Peer();
$doomed->run(function (PeerContext $context) use ($backend): void {
    $options = ['ttl' => Clock::scaled(1), 'renew' => true];
    $context->multi = new MultiLock($backend->lock('c', ...$options), $backend->lock('a', ...$options));
    $context->multi->lock();
});

$peers = [];
foreach ([['a', 'b'], ['b', 'a'], ['b', 'c'], ['c', 'a']] as [$from, $to]) {
    $peer = $peers[] = new Peer();
    $peer->begin(function (PeerContext $context) use ($backend, $counters, $from, $to): void {
        $multi = new MultiLock($backend->lock($from), $backend->lock($to));
        $context->hear();
        for ($round = 0; $round < 20; $round++) {
            $multi->synchronized(fn () => [$counters[$from]->increment(), $counters[$to]->increment()]);
        }
    });
}
array_map(fn (Peer $peer) => $peer->tell('start'), $peers);
$doomed->process->kill();
array_map(fn (Peer $peer) => $peer->result(), $peers);
Expect::same(['a' => 60, 'b' => 60, 'c' => 40], array_map(fn ($counter) => $counter->value(), $counters));
echo "done\n";
?>
--EXPECT--
done
