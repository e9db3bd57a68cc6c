--TEST--
Holds, refusals and timeouts pile up no threads, descriptors or memory
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Usage};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$blocker = $backend->remoteLock('busy');
$blocker->lock();
$work = function ($rounds) use ($backend) {
    for ($round = 0; $round < $rounds; $round++) {
        $backend->lock('key ' . $round % 10)->synchronized(fn ($lock) => $lock->isHeld());
        Expect::false($backend->canLock('busy', $round % 10 === 0 ? 0.001 : 0));
    }
    return [Usage::threads(), count(Usage::descriptors()), Usage::memory()];
};

[$threads, $descriptors, $memory] = $work(50);
$after = $work(300);
// A connection or a waiting thread for each node may come and go.
$slack = count($backend->stores) + 1;
Expect::between(1, $threads + $slack, $after[0], 'threads');
Expect::between(1, $descriptors + $slack, $after[1], 'descriptors');
Expect::between(0, $memory + 512 * 1024, $after[2], 'memory');
echo "done\n";
?>
--EXPECT--
done
