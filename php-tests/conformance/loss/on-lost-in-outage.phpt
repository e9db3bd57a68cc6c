--TEST--
onLost runs when a hold stops being certain, before anyone else can get it
--ENV--
NEEDS=lease proxy
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied();
$remaining = null;
$note = function ($lock) use (&$remaining) {
    $remaining = $lock->remaining();
};
// Checks that go unanswered for longer than the lease must not delay it.
$lock = $backend->withOptions('timeout=600')->lock('key', ttl: Clock::scaled(1), renew: true, onLost: $note);
$lock->lock();
$backend->eachProxy(fn ($proxy) => $proxy->blackHole());
Clock::until(function () use (&$remaining) {
    return $remaining === 0.0;
}, 'onLost');
Expect::false($lock->unlock());
Expect::true($direct->canLock('key', Clock::patience()));
echo "done\n";
?>
--EXPECT--
done
