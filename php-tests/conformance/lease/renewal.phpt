--TEST--
A renewed hold outlasts its lease while PHP sleeps or blocks
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Peer};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$ttl = Clock::scaled(1.5);
$duration = $backend->storedLease($ttl) + $ttl / 2;
$holders = [];
foreach (['sleep', 'block'] as $activity) {
    $holders[$activity] = new Peer(['distlock.ttl' => $ttl]);
    $holders[$activity]->begin(function ($context) use ($backend, $activity, $duration) {
        $lock = $backend->lock($activity);
        $lock->lock();
        $context->tell('held');
        if ($activity === 'sleep') {
            Expect::same(0, sleep((int) ceil($duration)), 'renewal does not cut a sleep short');
        }
        $context->hear();
        return $lock->unlock();
    });
}
array_map(fn ($holder) => $holder->hear(), $holders);

Expect::false($backend->canLock('block', $duration));
foreach ($holders as $activity => $holder) {
    Expect::false($backend->canLock($activity), $activity);
}
foreach ($holders as $activity => $holder) {
    $holder->tell('finish');
    Expect::true($holder->result(), $activity);
}
echo "done\n";
?>
--EXPECT--
done
