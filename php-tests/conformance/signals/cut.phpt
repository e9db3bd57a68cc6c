--TEST--
A process that a signal ends cuts the leases that it renews to 2 s, and no others
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Signalled};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$cut = $backend->storedLease(2);

// Each process has one lease to cut, which a slow server manages in time too.
$end = fn (array $options, float $most, string $method = 'lock') => Signalled::peer(
    SIGTERM,
    function ($context, string $key) use ($backend, $options, $method) {
        $context->lock = $backend->lock($key, ...$options, ttl: Signalled::TTL);
        Expect::true($context->lock->$method());
    },
    fn (string $key) => Signalled::leaseOf($backend, $key) <= $most,
);
Expect::between(500, $backend->storedLease(600), Signalled::leaseOf($backend, $end(['minHold' => 600], 700)));
$keys = ['chosen token' => $end(['token' => 'mine'], $cut)];
if ($backend->has('readers permits')) {
    $keys += ['reader' => $end([], $cut, 'lockShared')];
    $permit = $end(['permits' => 2], $cut);
}

$keys['plain'] = $key = Signalled::peer(SIGTERM, function ($context, string $key) use ($backend) {
    $take = function (string $name, mixed ...$options) use ($backend, $context, $key) {
        $context->{"lock$name"} = $lock = $backend->lock("$key$name", ...$options + ['ttl' => Signalled::TTL]);
        $lock->lock();
        return $lock;
    };
    $take(' unrenewed', renew: false);
    $take(' endless', ttl: INF);
    $take(' detached')->detach(Signalled::TTL);
    $take(' disowned')->disown();
    $context->attached = $backend->lock("$key attached");
    Expect::true($context->attached->resume($take(' attached')->detach(Signalled::TTL), keepToken: true));
    $take('');
}, fn (string $key) => Signalled::leaseOf($backend, $key) <= $cut);
Expect::between(0.1, $cut, Signalled::leaseOf($backend, $key), 'cut, and not released');

foreach ($keys as $name => $freed) {
    Expect::true($backend->canLock($freed, Clock::patience()), $name);
}
if (isset($permit)) {
    $other = $backend->remoteLock($permit, permits: 2);
    Expect::true($other->lock(Clock::patience()));
    Expect::true($backend->canLock($permit, Clock::patience(), permits: 2), 'both permits');
}
foreach (['unrenewed', 'detached', 'disowned', 'attached'] as $name) {
    Expect::between(3000, INF, Signalled::leaseOf($backend, "$key $name"), $name);
}
Expect::false($backend->canLock("$key endless"));
echo "done\n";
?>
--EXPECT--
done
