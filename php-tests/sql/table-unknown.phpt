--TEST--
Table: what follows a statement that goes unanswered
--ENV--
NEEDS=mysql
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$direct = Backend::start('mysql-table');
$backend = $direct->proxied()->withOptions('timeout=' . Clock::scaled(1));
[$proxy] = $backend->proxies;
$lock = $backend->lock('key', ttl: 600);
$observer = $direct->lock('key');

Expect::true($lock->lock() && $lock->unlock());
$proxy->holdReplies();
Expect::throws(BackendException::class, $lock->tryLock(...), 'timed out');
Clock::until(fn () => !$observer->isLocked(), 'the release behind the attempt');
$proxy->heal();

$chosen = $backend->lock('key', ttl: 600, token: 'mine');
Expect::false($chosen->isLocked());
$proxy->holdReplies();
Expect::throws(BackendException::class, $chosen->tryLock(...), 'timed out');
$proxy->heal();
Expect::same('mine', $observer->holder()->token, 'a chosen token is not cleaned up');
$observer->forceUnlock();

foreach ([$proxy->cut(...), $proxy->forgetConnections(...)] as $fault) {
    $lock->lock();
    $fault();
    Expect::true($lock->unlock(), 'once more, on a new connection');
    Expect::false($observer->isLocked());
}

$lock->lock();
$proxy->dropReplies(1);
Expect::throws(BackendException::class, $lock->unlock(...), 'may have been lost');
Expect::false($observer->isLocked());
$proxy->heal();

// A release that arrives late must spare a successor with the same token.
$chosen->lock();
$proxy->blackHole();
Expect::throws(BackendException::class, $chosen->unlock(...));
$observer->forceUnlock();
$successor = $direct->lock('key', token: 'mine');
$successor->lock();
$proxy->heal();
Clock::until(fn () => $proxy->counts()['open'] === 0, 'the late release to arrive');
Expect::true($successor->unlock());
echo "done\n";
?>
--EXPECT--
done
