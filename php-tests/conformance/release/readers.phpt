--TEST--
Readers, writers and promotions of the release and of this build keep the same rules
--ENV--
NEEDS=release readers
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Crowd, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
foreach ($backend->besideRelease() as $order => [$one, $other]) {
    [$reader, $probe] = [$one->remoteLock('key'), $one->remoteLock('key')];
    [$guest, $writer] = [$other->remoteLock('key'), $other->remoteLock('key')];
    $awaitWriter = fn () => Clock::until(fn () => !($probe->tryLockShared() && $probe->unlock()), "a writer, $order");

    Expect::true($reader->lockShared(), $order);
    Expect::false($writer->tryLock(), $order);
    Expect::true($guest->tryLockShared(), $order);
    Expect::false($guest->promote(0), $order);

    $guest->begin('promote');
    $awaitWriter();
    Expect::false($reader->promote(3600), "$order, the second promotion");
    Expect::true($reader->unlock() && $guest->result(), $order);
    Expect::false($reader->tryLockShared(), $order);
    Expect::true($guest->demote() && $reader->lockShared(Clock::patience()) && $guest->unlock(), $order);

    $writer->begin('lock');
    $awaitWriter();
    Expect::true($reader->unlock() && $writer->result(), $order);
    Expect::false($reader->tryLockShared(), $order);
    Expect::true($writer->unlock(), $order);
}

$crowd = new Crowd($one, 'key', ['read', 'promote', 'lock']);
array_map(fn ($role) => $crowd->add($other, $role), ['read', 'promote', 'lock']);
$crowd->awaitTurns(15);
$crowd->stop();
echo "done\n";
?>
--EXPECT--
done
