--TEST--
Valgrind finds no fault wherever onLost comes, with and without OPcache and each JIT
--ENV--
NEEDS=memory
--FILE--
<?php

use DistLock\Harness\{Backend, InterruptedPhp};

require __DIR__ . '/../support/bootstrap.php';

$php = new InterruptedPhp(Backend::start('redis'), underValgrind: true);
foreach (['plain', 'opcache', 'tracing', 'function'] as $engine) {
    $php->expectHarmlessEverywhere($engine);
    $php->expectLoopsStopped($engine);
}
echo "done\n";
?>
--EXPECT--
done
