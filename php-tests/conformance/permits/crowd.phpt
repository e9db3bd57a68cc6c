--TEST--
Never more than N holders, with some killed along the way, and all permits come back
--ENV--
NEEDS=permits
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Crowd, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$crowd = new Crowd($backend, 'key', array_fill(0, 6, 'lock'), ['permits' => 3]);
for ($kills = 0; $kills < 3; $kills++) {
    $crowd->awaitTurns(10);
    $doomed = $backend->remoteLock('key', permits: 3, ttl: Clock::scaled(1), renew: true);
    $doomed->lock();
    $doomed->process->kill();
}
$crowd->awaitTurns(10);
$crowd->stop();

$locks = array_map(fn () => $backend->lock('key', permits: 3), range(1, 3));
Expect::same([true, true, true], array_map(fn ($lock) => $lock->lock(Clock::patience()), $locks));
array_map(fn ($lock) => $lock->unlock(), $locks);
echo "done\n";
?>
--EXPECT--
done
