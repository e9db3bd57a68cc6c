--TEST--
A chosen token that is used again never frees, or shares, the later hold
--ENV--
NEEDS=lease
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start();
$expired = $backend->lock('key', token: 'job', ttl: Clock::scaled(1.5), renew: false);
$later = $backend->lock('key', token: 'job', ttl: 600);
$expired->lock();
Expect::true($later->lock(Clock::patience()));
Expect::lost($expired);
Expect::false($backend->canLock('key'), 'the late unlock spared the later hold');

$token = $later->detach();
$takers = [$backend->lock('key', token: 'job'), $backend->lock('key', token: 'job')];
Expect::same([true, false], array_map(fn ($taker) => $taker->resume($token), $takers));
Expect::true($takers[0]->unlock());
echo "done\n";
?>
--EXPECT--
done
