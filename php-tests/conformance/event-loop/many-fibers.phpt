--TEST--
Hundreds of Fibers keep an exact counter on a few connections
--ENV--
NEEDS=proxy
--FILE--
<?php

use DistLock\Harness\{Backend, EventLoop, Expect, Usage};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->proxied()->withOptions('timeout=60');
$loop = new EventLoop();
$counter = 0;
$increment = function () use ($loop, &$counter) {
    $read = $counter;
    $loop->sleep(0);
    $counter = $read + 1;
};
$refused = 0;
for ($number = 0; $number < 100; $number++) {
    $loop->spawn(fn () => $backend->lock('key')->synchronized($increment));
    $loop->spawn(function () use ($backend, $increment, &$refused) {
        $lock = $backend->lock('key');
        $lock->tryLock() ? $increment() : $refused++;
    });
}
$loop->run();
Expect::same(200, $counter + $refused);
// On etcd each wait has a connection for its watch, which ends with it.
$counted = $backend->name === 'etcd' ? 'open' : 'connections';
$connections = max($backend->eachProxy(fn ($proxy) => $proxy->counts()[$counted]));
Expect::between(1, str_starts_with($backend->urls[0], 'redis') ? 1 : 8, $connections);
Expect::between(1, 2, Usage::threads());
echo "done\n";
?>
--EXPECT--
done
