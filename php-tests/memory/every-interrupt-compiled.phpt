--TEST--
onLost may come anywhere in code that the JIT has compiled, and stops any loop there
--ENV--
NEEDS=native opcache
--FILE--
<?php

use DistLock\Harness\{Backend, InterruptedPhp};

require __DIR__ . '/../support/bootstrap.php';

$php = new InterruptedPhp(Backend::start('redis'));
foreach (['tracing', 'function'] as $engine) {
    $php->expectHarmlessEverywhere($engine);
    $php->expectLoopsStopped($engine);
}
echo "done\n";
?>
--EXPECT--
done
