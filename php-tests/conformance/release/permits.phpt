--TEST--
The release and this build count the same permits
--ENV--
NEEDS=release permits
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Crowd, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
foreach ($backend->besideRelease() as $order => [$one, $other]) {
    $locks = array_map(fn ($side) => $side->remoteLock('key', permits: 3), [$one, $other, $one, $other]);
    [$first, $second, $third, $fourth] = $locks;
    Expect::true($first->tryLock(), $order);
    Expect::throws(Throwable::class, fn () => $other->remoteLock('key', permits: 2)->tryLock(), 'permits: 3', $order);
    Expect::true($second->tryLock() && $third->tryLock(), $order);
    Expect::false($fourth->tryLock() || $fourth->lock(0.05), $order);
    $fourth->begin('lock');
    Expect::true($first->unlock() && $fourth->result(), $order);
    Expect::false($first->tryLock(), $order);
    Expect::true($second->unlock() && $third->unlock() && $fourth->unlock(), $order);
    Expect::true($backend->canLock('key', Clock::patience()), "$order, nothing is left");
}

$crowd = new Crowd($one, 'key', ['lock', 'lock', 'lock'], ['permits' => 2]);
array_map(fn ($role) => $crowd->add($other, $role), ['lock', 'lock', 'lock']);
$crowd->awaitTurns(25);
$crowd->stop();
echo "done\n";
?>
--EXPECT--
done
