--TEST--
Fencing tokens rise across holders of the release and of this build
--ENV--
NEEDS=release fence
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Crowd, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
foreach ($backend->besideRelease() as $order => [$one, $other]) {
    [$first, $second] = [$one->remoteLock($order), $other->remoteLock($order)];
    $highest = 0;
    foreach ([$first, $second, $second, $first, $first, $second] as $turn => $lock) {
        $lock->lock();
        Expect::true($lock->fence() > $highest, "$order, turn $turn");
        $highest = $lock->fence();
        Expect::true($lock->unlock(), $order);
    }
}

$crowd = new Crowd($one, 'key', ['fence', 'fence']);
$crowd->add($other, 'fence');
$crowd->add($other, 'fence');
$crowd->awaitTurns(25);
$crowd->stop();
echo "done\n";
?>
--EXPECT--
done
