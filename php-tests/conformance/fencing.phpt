--TEST--
Fencing tokens rise with every hold of a key, across processes
--ENV--
NEEDS=fence
--FILE--
<?php

use DistLock\LostException;
use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start();
$locks = [$backend->lock('key'), $backend->remoteLock('key'), $backend->remoteLock('key')];
Expect::throws(LostException::class, $locks[0]->fence(...));

$previous = 0;
$takeTurn = function ($lock) use (&$previous) {
    $lock->lock();
    $fence = $lock->fence();
    Expect::true($fence > $previous, "$fence follows $previous");
    $lock->lock();
    Expect::same($fence, $lock->fence(), 'within one hold');
    $lock->unlock();
    $previous = $fence;
};
for ($round = 0; $round < 30; $round++) {
    $takeTurn($locks[$round % 3]);
    Expect::true($locks[$round % 3]->unlock());
}
Expect::throws(LostException::class, $locks[0]->fence(...));

$takeTurn($locks[1]);
$backend->has('lease') ? $locks[0]->forceUnlock() && $locks[1]->isHeld() : $locks[1]->process->kill();
$takeTurn($locks[0]);
Expect::true($locks[0]->unlock());

$locks[0]->lock();
$backend->wipe();
$locks[2]->lock();
Expect::throws(LostException::class, $locks[0]->fence(...), what: 'a lost hold gets no token');
Expect::false($locks[0]->unlock());
echo "done\n";
?>
--EXPECT--
done
