--TEST--
Connections open on first use, are shared by all locks, and outlive FPM requests
--ENV--
NEEDS=proxy fpm
--FILE--
<?php

use DistLock\Harness\{Backend, Expect, FpmPool};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied();
$connections = fn () => max($backend->eachProxy(fn ($proxy) => $proxy->counts()['connections']));

$lock = $backend->lock('key');
Expect::same([0.0, false], [$lock->remaining(), $lock->unlock()]);
Expect::same(0, $connections());

$pool = new FpmPool();
for ($request = 0; $request < 20; $request++) {
    $output = $pool->run(function () use ($backend, $request) {
        $lock = $backend->lock("key $request", ttl: 600);
        echo $lock->lock() && $lock->isHeld() ? 'held' : 'not held';
    });
    Expect::same('held', $output);
}
// A quorum does not wait for its slowest node, and may open another connection to it meanwhile.
Expect::between(1, $backend->has('quorum') ? 10 : 1, $connections());
echo "done\n";
?>
--EXPECT--
done
