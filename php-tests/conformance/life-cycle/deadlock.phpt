--TEST--
An endless wait for a key that this thread holds throws
--FILE--
<?php

use DistLock\{DeadlockException, TimeoutException};
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$first = $backend->lock('key');
$second = $backend->lock('key');

$first->lock();
Expect::throws(DeadlockException::class, $second->lock(...), 'key');
Expect::throws(DeadlockException::class, fn () => $second->lock(INF));
Expect::throws(DeadlockException::class, fn () => $second->synchronized(fn () => print "ran\n"));
Expect::throws(DeadlockException::class, $backend->lock('ey', prefix: $backend->nameOf('k'))->lock(...));
Expect::false($second->lock(0.05), 'a bounded wait just runs out');
Expect::throws(TimeoutException::class, $backend->lock('key', retryInterval: 0.01, retryCount: 2)->lock(...));

$elsewhere = Backend::start()->lock('key');
Expect::true($elsewhere->lock(), 'the same key in another store');
Expect::true($elsewhere->unlock());
Expect::true($first->unlock());
Expect::true($second->lock());
echo "done\n";
?>
--EXPECT--
done
