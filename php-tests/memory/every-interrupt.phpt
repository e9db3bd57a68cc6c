--TEST--
onLost may come at any instruction: nothing crashes, leaks, runs twice or changes
--ENV--
NEEDS=native
--FILE--
<?php

use DistLock\Harness\{Backend, InterruptedPhp};

require __DIR__ . '/../support/bootstrap.php';

$php = new InterruptedPhp(Backend::start('redis'));
$php->expectHarmlessEverywhere('plain');
$php->expectLoopsStopped('plain');
echo "done\n";
?>
--EXPECT--
done
