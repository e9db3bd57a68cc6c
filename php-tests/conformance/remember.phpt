--TEST--
remember() has one worker build; if that throws or dies, the next one does
--FILE--
<?php

use DistLock\TimeoutException;
use DistLock\Harness\{Backend, Clock, Expect, Peer, PeerContext, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$cache = TempDir::create() . '/entry';
$workers = array_map(fn () => new Peer(), range(1, 5));
foreach ($workers as $worker) {
    $worker->begin(function (PeerContext $context) use ($backend, $cache) {
        $fetch = fn () => @file_get_contents($cache) ?: null;
        $build = function () use ($context, $cache) {
            $context->tell('building');
            $value = $context->hear() ?? throw new DomainException('no value');
            file_put_contents($cache, $value);
            return $value;
        };
        return $backend->lock('key', ttl: Clock::scaled(1.5), renew: true)->remember($fetch, $build);
    });
}
$nextBuilder = function () use (&$workers): Peer {
    $speaking = fn () => array_filter($workers, fn (Peer $worker) => !$worker->staysBusy(0));
    $builder = current(Clock::until($speaking, 'a builder'));
    $workers = array_filter($workers, fn (Peer $worker) => $worker !== $builder);
    Expect::same('building', $builder->hear());
    array_map(fn (Peer $worker) => $worker->awaitWait(), $workers);
    return $builder;
};

$failing = $nextBuilder();
$failing->tell(null);
Expect::throws(DomainException::class, $failing->result(...));
$nextBuilder()->process->kill();
$builder = $nextBuilder();
$builder->tell('fresh');
foreach ([$builder, ...$workers] as $worker) {
    Expect::same('fresh', $worker->result());
}

$holder = $backend->remoteLock('key');
$holder->lock();
$lock = $backend->lock('key');
foreach ([0, '', []] as $cached) {
    Expect::same($cached, $lock->remember(fn () => $cached, fn () => 'built', 0), 'a hit takes no lock');
}
Expect::throws(TimeoutException::class, fn () => $lock->remember(fn () => null, fn () => print 'built', 0.05));
echo "done\n";
?>
--EXPECT--
done
