--TEST--
A live holder keeps its lock when the server forgets it, and nobody else enters
--ENV--
NEEDS=flush
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start()->withOptions('grace=' . Clock::scaled(2));
$events = ['flush' => fn ($store) => $store->flush()];
if ($backend->has('restart')) {
    $events['restart'] = fn ($store) => $store->restart();
}
$holds = [
    'writer' => ['lock', []],
    'fixed' => ['lock', ['ttl' => 600, 'renew' => false, 'token' => 'chosen']],
    'endless' => ['lock', ['ttl' => INF]],
    ...($backend->has('readers') ? ['reader' => ['lockShared', []]] : []),
    ...($backend->has('permits') ? ['permit' => ['lock', ['permits' => 2]]] : []),
];
$rival = $backend->remoteLock('writer');
foreach ($events as $event => $forget) {
    $locks = [];
    foreach ($holds as $key => [$method, $options]) {
        foreach (range(1, in_array($key, ['reader', 'permit']) ? 2 : 1) as $number) {
            $locks["$key $number"] = $lock = $backend->lock($key, ...$options);
            Expect::true($lock->$method(), "$event: $key");
        }
    }
    $fence = $backend->has('fence') ? $locks['writer 1']->fence() : null;
    $locks['endless 1']->disown();
    ($brief = $backend->lock('brief'))->lock();

    $backend->eachStore($forget);
    Expect::true($brief->unlock(), "$event: a hold that ends before any look");
    Expect::false($rival->tryLock(), $event);
    Expect::true($backend->canLock('free'), "$event: the grace is not 'busy'");
    foreach ($holds as $key => [, $options]) {
        Expect::false($backend->canLock($key, 0, ...array_intersect_key($options, ['permits' => 1])), "$event: $key");
    }
    Expect::between(500, INF, $backend->lock('fixed')->holder()->remaining, $event);
    foreach ($locks as $name => $lock) {
        Expect::true($lock->isHeld() && $lock->unlock(), "$event: $name");
    }
    Expect::true($rival->tryLock(), $event);
    $fence === null || Expect::between($fence + 1, INF, $rival->fence(), $event);
    Expect::true($rival->unlock(), $event);
}
echo "done\n";
?>
--EXPECT--
done
