--TEST--
A long hold with a chosen token leaves the nodes that it did not win alone, and does not count them
--INI--
distlock.prefix=""
--FILE--
<?php

use DistLock\Harness\{Backend, Clock, Expect};

require __DIR__ . '/../support/bootstrap.php';

$backend = Backend::start('redlock');
[$unwon, $won] = [array_slice($backend->stores, 0, 2), array_slice($backend->stores, 2)];
$notes = fn ($node) => $node->call('KEYS', 'key~distlock~note:*');
$calls = function ($node, string $commands): int {
    preg_match_all("/^cmdstat_(?:$commands):calls=(\d+)/m", $node->call('INFO', 'commandstats'), $counts);
    return array_sum($counts[1]);
};

array_map(fn ($node) => $node->set('key', 'foreign'), $unwon);
$lock = $backend->lock('key', token: 'job', ttl: 600);
$lock->lock();
array_map(fn ($node) => $node->set('key', 'job'), $unwon);

Clock::until(fn () => $notes($won[0]), 'the note');
[$scripts, $reads] = [$calls($won[0], 'eval|evalsha'), $calls($unwon[0], 'get')];
Clock::until(fn () => $calls($unwon[0], 'get') >= $reads + 8, 'some looks');
Expect::same($scripts, $calls($won[0], 'eval|evalsha'), 'no look ends in a reclaim');
Expect::same([[], []], array_map($notes, $unwon), "a rival's copy gets no note");

$won[0]->set('key', 'foreign');
Clock::until(fn () => $lock->remaining() === 0.0, 'the loss');
Expect::lost($lock);
echo "done\n";
?>
--EXPECT--
done
