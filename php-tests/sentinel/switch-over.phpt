--TEST--
Workers exclude each other through SENTINEL FAILOVER
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Crowd, SentinelGroup};

require __DIR__ . '/../support/bootstrap.php';

$group = new SentinelGroup();
$backend = new Backend('sentinel', [$group->url()], [$group]);
$crowd = new Crowd($backend, 'key', ['lock', 'fence', 'fence', 'read'], ['ttl' => Clock::scaled(3)], outages: true);
$crowd->awaitTurns(5);

$old = $group->failOver();
// A worker that knows only the new master competes with those still connected to the old one.
$crowd->add($backend->withOptions('replicas=0'), 'fence');
$scriptsRun = fn () => (int) substr((string) $group->master()->info('cmdstat_evalsha'), strlen('calls='));
Clock::until(fn () => $scriptsRun() > 100, 'work on the new master');
$group->rejoin($old);
$crowd->awaitTurns(20);
$crowd->stop();
echo "done\n";
?>
--EXPECT--
done
