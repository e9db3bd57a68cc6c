--TEST--
A waiter of either build gets its turns among waiters of the other that never pause
--ENV--
NEEDS=release lease
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Crowd};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
[$released] = $backend->besideRelease()->current();
$crowd = new Crowd($backend, 'key', array_fill(0, 6, 'lock'));
$crowd->awaitTurns(5);
$crowd->add($released, 'lock');
$crowd->awaitTurns(5);
$crowd->stop();

if ($backend->has('order')) {
    $crowd = new Crowd($released, 'key', array_fill(0, 6, 'lock'));
    $crowd->awaitTurns(5);
    $crowd->add($backend, 'lock');
    $crowd->awaitTurns(5);
    $crowd->stop();
}
echo "done\n";
?>
--EXPECT--
done
