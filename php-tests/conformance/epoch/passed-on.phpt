--TEST--
An object whose token has just been used does not reclaim the lock from its new holder
--ENV--
NEEDS=flush
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=' . Clock::scaled(2));
$events = ['flush' => fn ($store) => $store->flush()];
if ($backend->has('redis restart')) {
    $events['snapshot'] = fn ($store) => [$store->call('SAVE'), $store->restart()];
}
foreach ($events as $event => $forget) {
    [$giver, $taker] = [$backend->remoteLock('key'), $backend->lock('key')];
    $giver->lock();
    $token = $giver->disown();
    $giver->process->freeze();
    Expect::true($taker->resume($token), $event);
    $backend->eachStore($forget);
    $giver->process->thaw();
    Expect::same([false, true], [$giver->isHeld(), $taker->isHeld()], $event);
    Expect::true($taker->unlock(), $event);
}
echo "done\n";
?>
--EXPECT--
done
