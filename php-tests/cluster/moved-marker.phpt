--TEST--
Locks go on while the slot of a member's marker moves, and still outlive a flush afterwards
--ENV--
NEEDS=redis7
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect, RedisServer};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('cluster')->withOptions('grace=' . Clock::scaled(2));
$cluster = $backend->stores[0];
$keys = ['{b}', '{c}', '{a}'];
Expect::same($cluster->nodes, array_map($cluster->owner(...), $keys));
$held = array_map(fn (string $key) => $backend->lock("$key held"), $keys);
array_map(fn ($lock) => $lock->lock(), $held);
$rivals = array_map(fn (string $key) => $backend->remoteLock("$key held"), $keys);
$check = function (string $when) use ($backend, $keys, $held, $rivals): void {
    foreach ($keys as $index => $key) {
        Expect::true($backend->canLock("$key free") && !$rivals[$index]->tryLock(), "$when: $key");
        Expect::true($held[$index]->isHeld(), "$when: $key");
    }
};
$check('before');

// The highest slot of all, which is then also the highest of its new owner.
[$marker] = $cluster->nodes[2]->call('KEYS', RedisServer::MARKER . '*');
$migration = $cluster->beginMigration($marker);
$check('begun');
$migration->moveKey($marker);
$check('half way');
$migration->finish();
$check('moved');

$cluster->beginMigration('{c}')->finish();
$check('a held key has moved');
$cluster->flush();
$check('flushed');
array_map(fn ($lock) => Expect::true($lock->unlock()), $held);
echo "done\n";
?>
--EXPECT--
done
