--TEST--
A waiter rides out a server that is away for a while, but a new caller fails at once
--ENV--
NEEDS=proxy
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$direct = Backend::start();
$backend = $direct->proxied();
$holder = $direct->lock('key');
$holder->lock();
[$waiter, $hasty] = [$backend->remoteLock('key'), $backend->remoteLock('key')];
$waiter->beginWait('lock', Clock::patience());
$hasty->beginWait('lock', Clock::scaled(2));

$backend->eachProxy(fn ($proxy) => [$proxy->refuse(), $proxy->cut()]);
$newcomer = $backend->lock('other');
Expect::throws(BackendException::class, fn () => $newcomer->lock(INF));
Expect::between(0, Clock::scaled(10), $newcomer->waited());
Expect::throws(BackendException::class, $hasty->result(...), what: 'an outage never looks like a busy lock');
Expect::between(Clock::scaled(1.9), INF, $hasty->waited());

$backend->eachProxy(fn ($proxy) => $proxy->heal());
Expect::true($holder->unlock() && $waiter->result() && $waiter->unlock());
echo "done\n";
?>
--EXPECT--
done
