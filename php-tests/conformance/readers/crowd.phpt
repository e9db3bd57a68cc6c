--TEST--
Readers, writers and promoters all get their turns and never clash, with holders killed among them
--ENV--
NEEDS=readers
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Crowd};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$crowd = new Crowd($backend, 'key', ['read', 'read', 'read', 'fence', 'promote', 'promote']);
foreach (['lockShared', 'lock'] as $method) {
    $crowd->awaitTurns(10);
    $doomed = $backend->remoteLock('key', ttl: Clock::scaled(1), renew: true);
    $doomed->$method();
    $doomed->process->kill();
}
$crowd->awaitTurns(10);
$crowd->stop();
echo "done\n";
?>
--EXPECT--
done
