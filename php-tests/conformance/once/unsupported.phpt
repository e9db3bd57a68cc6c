--TEST--
Shared memory keeps no results
--ENV--
NEEDS=!once
--FILE--
<?php

use DistLock\UnsupportedException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$lock = Backend::start()->lock('key');
foreach ([fn () => $lock->once(fn () => print 'ran', 1), $lock->forget(...), $lock->onceState(...)] as $call) {
    Expect::throws(UnsupportedException::class, $call, 'shared memory');
}
echo "done\n";
?>
--EXPECT--
done
