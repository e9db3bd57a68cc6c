--TEST--
A run outlives a flush of its server, and its result outlives the loss of a minority
--ENV--
NEEDS=once flush
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, Store};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$never = fn () => throw new AssertionError('it ran again');
$work = function () use ($backend): string {
    $backend->eachStore(fn (Store $store) => $store->flush());
    return 'result';
};
Expect::same('result', $backend->lock('key')->once($work, 600));
if ($backend->has('quorum')) {
    $backend->stores[0]->wipe();
}
Expect::same('result', $backend->lock('key')->once($never, 600));
echo "done\n";
?>
--EXPECT--
done
