--TEST--
A process that a signal ends cuts the leases that it renews to 2 s, and no others
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, Signalled};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$hasSharing = $backend->has('readers permits');
$key = Signalled::peer(SIGTERM, function ($context, string $key) use ($backend, $hasSharing) {
    $take = function (string $name, string $method = 'lock', mixed ...$options) use ($backend, $context, $key) {
        $context->$name = $backend->lock("$key $name", ...$options + ['ttl' => Signalled::TTL]);
        Expect::true($context->$name->$method());
        return $context->$name;
    };
    $take('plain');
    $take('chosen', token: "token of $key");
    $take('minimum', minHold: 600);
    $take('unrenewed', renew: false);
    $take('endless', ttl: INF);
    $take('detached')->detach(Signalled::TTL);
    $take('disowned')->disown();
    $context->attached = $backend->lock("$key attached");
    Expect::true($context->attached->resume($take('attached')->detach(Signalled::TTL), keepToken: true));
    if ($hasSharing) {
        $take('reader', 'lockShared');
        $take('permit', permits: 2);
    }
});

Expect::between(0.5, $backend->storedLease(2), Signalled::leaseOf($backend, "$key plain"), 'cut, and not released');
Expect::between(500, $backend->storedLease(600), Signalled::leaseOf($backend, "$key minimum"));
foreach (['plain', 'chosen', ...($hasSharing ? ['reader'] : [])] as $name) {
    Expect::true($backend->canLock("$key $name", Clock::patience()), $name);
}
if ($hasSharing) {
    $other = $backend->remoteLock("$key permit", permits: 2);
    Expect::true($other->lock(Clock::patience()));
    Expect::true($backend->canLock("$key permit", Clock::patience(), permits: 2), 'both permits');
}
foreach (['unrenewed', 'detached', 'disowned', 'attached'] as $name) {
    Expect::between(3000, INF, Signalled::leaseOf($backend, "$key $name"), $name);
}
Expect::false($backend->canLock("$key endless"));
echo "done\n";
?>
--EXPECT--
done
