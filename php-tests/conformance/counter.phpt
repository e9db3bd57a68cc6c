--TEST--
A counter stays exact when several processes update it under the lock
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, SharedCounter};

require __DIR__ . '/../support/bootstrap.php';

Expect::same(200, SharedCounter::race(Backend::start(), processes: 5, rounds: 40));
echo "done\n";
?>
--EXPECT--
done
