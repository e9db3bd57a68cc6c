--TEST--
Readers and permits that a stuck slot splits from their members still keep writers out
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\BackendException;
use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('cluster');
$hasty = $backend->withOptions('timeout=' . Clock::scaled(0.5));
$reader = $hasty->lock('{job}read', ttl: 600);
$permit = $hasty->lock('{job}counted', ttl: 600, permits: 2);
$promoter = $hasty->lock('{job}promoted', ttl: 600);
Expect::true($reader->lockShared() && $permit->lock() && $promoter->lockShared());
$migration = $backend->stores[0]->beginMigration('{job}');
$migration->moveKey('{job}read');

foreach ([$reader, $permit] as $member) {
    $writer = $backend->lock($member->key());
    Expect::false($writer->tryLock(), $member->key());
    Expect::true($writer->isLocked());
    Expect::throws(BackendException::class, $member->isHeld(...), 'TRYAGAIN', 'an outage is not a loss');
}
Expect::throws(BackendException::class, fn () => $promoter->promote(0), 'TRYAGAIN');

$migration->finish();
Expect::true($reader->isHeld() && $reader->promote(0) && $reader->unlock());
Expect::true($permit->isHeld() && $permit->unlock());
Expect::true($promoter->isHeld());
Expect::false($backend->lock('{job}promoted')->tryLock());
Expect::true($promoter->unlock());
Expect::false($promoter->isLocked());
echo "done\n";
?>
--EXPECT--
done
