--TEST--
In a slot that is stuck half moved, exclusive locks work and the rest throw
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Crowd, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('cluster');
$cluster = $backend->stores[0];
$hasty = $backend->withOptions('timeout=' . Clock::scaled(0.5));
$stays = $hasty->lock('{job}stays');
$moves = $hasty->lock('{job}moves');
$stays->lock();
$moves->lock();
$migration = $cluster->beginMigration('{job}');
$migration->moveKey('{job}moves');

foreach ([$stays, $moves] as $lock) {
    $rival = $backend->remoteLock($lock->key());
    Expect::false($rival->tryLock(), $lock->key());
    Expect::true($lock->isHeld() && $lock->extend(60), $lock->key());
    Expect::throws(BackendException::class, $lock->fence(...), 'TRYAGAIN');
    $rival->beginWait('lock');
    Expect::true($lock->unlock());
    Expect::true($rival->result());
    Expect::false($lock->tryLock());
    Expect::true($rival->unlock());
}

$reader = $hasty->lock('{job}readers');
$permit = $hasty->lock('{job}permits', permits: 2);
Expect::throws(BackendException::class, $reader->tryLockShared(...), 'TRYAGAIN');
Expect::throws(BackendException::class, $permit->tryLock(...), 'TRYAGAIN');

$crowd = new Crowd($backend, '{job}new', ['lock', 'lock', 'lock']);
$crowd->awaitTurns(5);
$migration->finish();
$crowd->awaitTurns(5);
$crowd->stop();
Expect::true($reader->tryLockShared() && $permit->tryLock() && $stays->tryLock());
Expect::true($stays->fence() > 0);
echo "done\n";
?>
--EXPECT--
done
