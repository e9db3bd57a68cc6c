--TEST--
A node whose name does not resolve counts as one that is down
--ENV--
NEEDS=quorum
--FILE--
<?php

use DistLock\{BackendException, Lock};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
// No DNS query can carry a label this long, so none leaves the machine.
$unresolvable = fn (string $url) => str_replace('127.0.0.1', str_repeat('x', 70) . '.invalid', $url);
[$first, $second] = $backend->urls;
$byName = str_replace('127.0.0.1', 'localhost', $second);

$lock = Lock::for('key', [$unresolvable($first), $first, $byName]);
Expect::true($lock->tryLock() && $lock->isHeld() && $lock->unlock());

$lock = Lock::for('key', [$unresolvable($first), $unresolvable($second), $first]);
Expect::throws(BackendException::class, $lock->tryLock(...), 'xxx.invalid');
echo "done\n";
?>
--EXPECT--
done
