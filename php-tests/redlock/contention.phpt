--TEST--
RedLock serves every worker while nodes die, freeze and come back
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Crowd};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redlock');
[$first, $second, $third] = $backend->stores;
$roles = ['lock', 'lock', 'lock', 'lock', 'fence', 'fence', 'read', 'read'];
// A hold on a bare majority is in doubt when one of its nodes goes, so errors are allowed.
$crowd = new Crowd($backend, 'key', $roles, ['ttl' => Clock::scaled(5)], outages: true);
$crowd->awaitTurns(10);

$first->kill();
$second->freeze();
$crowd->awaitTurns(10);

$first->start();
$second->thaw();
$crowd->awaitTurns(10);

$third->kill();
$crowd->awaitTurns(10);
$crowd->stop();
echo "done\n";
?>
--EXPECT--
done
