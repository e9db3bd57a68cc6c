--TEST--
The minimum holds, whoever ends the hold by its token
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$endings = [
    'unlockByToken' => fn ($other, $token) => $other->unlockByToken($token),
    'attach' => fn ($other, $token) => $other->resume($token, keepToken: true) && $other->unlock(),
    'resume' => fn ($other, $token) => $other->resume($token) && $other->unlock(),
    'twice' => fn ($other, $token) => $other->resume($token) && $other->unlockByToken($other->detach(1)),
];
foreach ($endings as $name => $end) {
    foreach ([['detach', null], ['disown', null], ['detach', 'chosen'], ['disown', 'chosen']] as [$method, $token]) {
        $lock = $backend->lock($key = "$name $method $token", ttl: 6000, minHold: 600, token: $token);
        $lock->lock();
        Expect::true($end($backend->lock($key), $lock->$method()), $key);
        Expect::between(500, $backend->storedLease(601), $lock->holder()?->remaining, $key);
    }
}
if ($backend->has('fence')) {
    ($lock = $backend->lock('fenced', minHold: 20, token: 'chosen'))->lock();
    $fence = $lock->fence();
    $lock->disown();
    Expect::same($fence, $lock->fence(), 'under the new token');
}
echo "done\n";
?>
--EXPECT--
done
