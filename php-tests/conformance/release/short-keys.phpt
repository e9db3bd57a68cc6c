--TEST--
The table shows short keys only while the release uses it, and the two exclude each other whoever comes first
--ENV--
NEEDS=release
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../../support/bootstrap.php';

$backend = Backend::start('memory');
[$release] = $backend->besideRelease()->current();
$shows = fn (string $key) => str_contains(file_get_contents($backend->stores[0]->path . '/distlock-1.table'), $key);

$old = $release->remoteLock('bob@example.org');
Expect::true($old->lock() && $old->unlock() && $shows('bob@'));
$old->process->kill();

$writer = $backend->remoteLock('ann@example.org');
[$reader, $permit] = [$backend->lock('readers'), $backend->lock('permits', permits: 2)];
Expect::true($writer->lock() && $reader->lockShared() && $permit->lock());
Expect::false($shows('ann@') || $shows('bob@'), 'what the release left is erased');

$old = $release->remoteLock('ann@example.org');
Expect::false($old->tryLock());
Expect::same([false, true, false], $old->peer->run(function () use ($backend) {
    [$one, $two] = [$backend->lock('permits', permits: 2), $backend->lock('permits', permits: 2)];
    return [$backend->canLock('readers'), $one->tryLock(), $two->tryLock()];
}));
Expect::true($reader->promote(0) && $reader->unlock() && $permit->unlock());
Expect::true($writer->isHeld() && $writer->unlock());
Expect::true($old->tryLock());
Expect::false($writer->tryLock());

$old->process->kill();
$hides = fn () => $backend->lock('ann@example.org')->synchronized(fn () => !$shows('ann@'));
Clock::until($hides, 'the key to be concealed again');
echo "done\n";
?>
--EXPECT--
done
