--TEST--
A hold neither counts nor deletes a rival's copy of its chosen token on a node that it did not win
--ENV--
NEEDS=quorum
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$minority = array_slice($backend->stores, 0, intdiv(count($backend->stores), 2));
$hold = function (string $key, bool $isResumed) use ($backend, $minority) {
    array_map(fn ($node) => $node->set($backend->nameOf($key), 'foreign'), $minority);
    $lock = $backend->lock($key, token: 'job', ttl: 600);
    $lock->lock();
    if ($isResumed) {
        Expect::true($lock->resume($lock->detach(), keepToken: true));
    }
    array_map(fn ($node) => $node->set($backend->nameOf($key), 'job'), $minority);
    return $lock;
};

foreach (['taken' => false, 'resumed' => true] as $case => $isResumed) {
    Expect::true($hold("$case-released", $isResumed)->unlock());
    foreach ($minority as $node) {
        Expect::same('job', $node->get($backend->nameOf("$case-released")), $case);
    }

    $lock = $hold("$case-lost", $isResumed);
    Expect::true($lock->isHeld());
    $backend->stores[count($minority)]->set($backend->nameOf("$case-lost"), 'foreign');
    Expect::false($lock->isHeld(), $case);
    Expect::false($lock->unlock(), $case);
}
echo "done\n";
?>
--EXPECT--
done
