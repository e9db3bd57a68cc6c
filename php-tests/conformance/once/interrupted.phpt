--TEST--
When a run throws, a waiter runs the work; when it exits, is killed or is paused, a waiter recovers
--ENV--
NEEDS=once
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Clock, Expect, Peer, PeerContext};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$call = function (Peer $peer, string $key, float $keep) use ($backend): Peer {
    $peer->begin(function (PeerContext $context) use ($backend, $key, $keep) {
        $step = fn (string $name) => function () use ($context, $name): string {
            $context->tell($name);
            return match ($order = $context->hear()) {
                'throw' => throw new DomainException(),
                'exit' => exit,
                default => $order,
            };
        };
        return $backend->lock($key, ttl: Clock::scaled(1.5))->once($step('work'), $keep, recover: $step('recover'));
    });
    return $peer;
};

$waiters = [new Peer(), new Peer()];
foreach (['throw', 'exit', 'kill', ...($backend->has('lease') ? ['pause'] : [])] as $fate) {
    // A waiter gets a result however briefly it is kept.
    $keep = $fate === 'throw' ? 0 : 600;
    $first = $call(new Peer(), $fate, $keep);
    Expect::same('work', $first->hear());
    array_map(fn (Peer $waiter) => $call($waiter, $fate, $keep)->awaitWait(), $waiters);
    match ($fate) {
        'kill' => $first->process->kill(),
        'pause' => $first->process->freeze(),
        default => $first->tell($fate),
    };
    $next = current(Clock::until(fn () => array_filter($waiters, fn (Peer $it) => !$it->staysBusy(0)), 'a successor'));
    Expect::same($fate === 'throw' ? 'work' : 'recover', $next->hear(), $fate);
    $next->tell('later');
    Expect::same(['later', 'later'], array_map(fn (Peer $waiter) => $waiter->result(), $waiters), $fate);
    if ($fate === 'pause') {
        $first->process->thaw();
        $first->tell('late');
        Expect::throws(LostException::class, $first->result(...));
    }
    Expect::same($keep ? 'later' : 'again', $backend->lock($fate)->once(fn () => 'again', 600), $fate);
}
echo "done\n";
?>
--EXPECT--
done
