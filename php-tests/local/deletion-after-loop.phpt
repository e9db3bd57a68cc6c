--TEST--
After a busy loop, a deleted file is held exactly while its key is
--FILE--
<?php

use DistLock\Harness\{Clock, Expect, Peer, TempDir};

require __DIR__ . '/../support/bootstrap.php';

$path = TempDir::create();
$worker = new Peer();
foreach ([true, false] as $holds) {
    $worker->begin(function ($context) use ($path, $holds) {
        $context->lock = new CacheLock('key', $path);
        for ($cycle = 0; $cycle < 2000; $cycle++) {
            $context->lock->lock();
            $context->lock->unlock();
        }
        return $holds && $context->lock->lock();
    });
    Expect::same($holds, $worker->result());
    array_map(unlink(...), glob("$path/*.distlock"));
    $rival = new CacheLock('key', $path);
    if ($holds) {
        Expect::true($rival->isLocked() && !$rival->lock(0.3));
        $worker->begin(fn ($context) => $context->lock->isHeld() || $context->lock->unlock());
        Expect::false($worker->result());
    }
    Expect::true($rival->lock(Clock::patience()) && $rival->unlock());
}
echo "done\n";
?>
--EXPECT--
done
