--TEST--
The leader recipe has one leader, and a successor when that one is killed or loses its lock
--ENV--
NEEDS=postgres
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Recipe};

require __DIR__ . '/../support/bootstrap.php';

// PostgreSQL frees the lock of a killed process at once, so there is no lease to wait out.
$backend = Backend::start('postgres');
$daemon = fn (Backend $backend) => new Recipe('Leader', $backend);

$leader = $daemon($backend)->calls('sendNextBatch');
$standbys = [$daemon($backend)->waits(), $daemon($backend)->waits()];
$leader->answer()->calls('sendNextBatch')->peer->process->kill();
Recipe::next($standbys)->calls('sendNextBatch')->answer()->calls('sendNextBatch');
current($standbys)->waits();

$backend = Backend::start('redis');
$deposed = $daemon($backend)->calls('sendNextBatch');
$successor = $daemon($backend)->waits();
Expect::true($backend->lock('leader')->forceUnlock());
$successor->calls('sendNextBatch');
Clock::until(fn () => $deposed->answer()->peer->hear()[0] === 'logWarning', 'the old leader to stop sending');
$deposed->answer()->waits();
echo "done\n";
?>
--EXPECT--
done
