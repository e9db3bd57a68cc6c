--TEST--
The release and this build exclude each other, and see each other's holds
--ENV--
NEEDS=release
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Crowd, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$ttl = Clock::scaled(1.5);
foreach ($backend->besideRelease() as $order => [$one, $other]) {
    foreach (['key', "{tag} \xFF\n" . str_repeat('long', 100)] as $key) {
        [$holder, $rival] = [$one->remoteLock($key, ttl: $ttl, renew: true), $other->remoteLock($key)];
        Expect::true($holder->lock(), $order);
        Expect::false($rival->tryLock() || $rival->lock(0.05) || $rival->unlock(), $order);
        Expect::true($rival->isLocked(), $order);
        if ($backend->has('lease')) {
            $seen = $rival->peer->run(fn ($context) => (array) $context->lock->holder());
            Expect::same([$holder->token(), $holder->process->pid], [$seen['token'], $seen['pid']], $order);
        }
        Expect::true($holder->unlock() && $rival->tryLock() && $rival->unlock(), $order);
    }

    $holder->lock();
    Expect::false($rival->lock($backend->has('lease') ? $backend->storedLease($ttl) * 1.2 : 0), "$order, renewed");
    $holder->process->kill();
    Expect::true($rival->lock(Clock::patience()) && $rival->unlock(), "$order, killed");
}

$isRelease = fn ($lock) => str_contains(
    file_get_contents("/proc/{$lock->process->pid}/maps"),
    getenv('DISTLOCK_RELEASE_EXTENSION'),
);
Expect::same([false, true], [$isRelease($one->remoteLock('key')), $isRelease($rival)], 'which build runs where');

$crowd = new Crowd($one, 'key', ['lock', 'lock']);
$crowd->add($other, 'lock');
$crowd->add($other, 'lock');
$crowd->awaitTurns(25);
$crowd->stop();
echo "done\n";
?>
--EXPECT--
done
